#include "tf_s3e_filesystem/native/cache/cache_space.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <ctime>
#include <memory>
#include <optional>
#include <utility>

namespace s3e {
namespace {

constexpr int64_t kSecondNs = 1'000'000'000;
constexpr int64_t kIdleLimitNs = kSecondNs * 24 * 3600;
// An unfinished entry this old belongs to a process that was killed.
constexpr int64_t kUnfinishedLimitNs = kSecondNs * 600;
constexpr size_t kMaxVictims = 65536;

int64_t Nanoseconds(const timespec& time) { return (time.tv_sec * kSecondNs) + time.tv_nsec; }

timespec Now() {
  timespec now = {};
  clock_gettime(CLOCK_REALTIME, &now);
  return now;
}

uint64_t Minus(uint64_t a, uint64_t b) { return a - std::min(a, b); }

struct CloseListing {
  void operator()(DIR* listing) const { closedir(listing); }
};

}  // namespace

CacheSpace::CacheSpace(int folder, Descriptor ledger_file, uint64_t limit)
    : folder_(folder),
      ledger_(std::move(ledger_file), limit),
      capacity_(Minus(limit, Cost(ledger_.max_file_size()))) {}

uint64_t CacheSpace::Cost(uint64_t file_size) {
  constexpr uint64_t kDiskBlock = 4096;
  constexpr uint64_t kFolderEntry = 128;
  return ((file_size + kDiskBlock - 1) / kDiskBlock * kDiskBlock) + kFolderEntry;
}

void CacheSpace::Touch(const Descriptor& entry) {
  // The kernel's own stamps are too coarse to order entries.
  const timespec now = Now();
  const std::array<timespec, 2> times = {now, now};
  futimens(entry.get(), times.data());
}

bool CacheSpace::Admit(std::optional<uint64_t> entry_hash, uint64_t cost) {
  if (cost > capacity_) return false;
  if (NeedsSweep(cost)) Sweep();

  const Ledger::Lock lock(ledger_);
  const auto before = ledger_.Read();
  if (!lock.held() || !before) return false;
  Ledger::Balance balance = *before;
  const uint64_t target = capacity_ - cost;
  if (balance.used > target) {
    const int64_t now_ns = Nanoseconds(Now());
    const int64_t asked_ns = entry_hash ? ledger_.NoteMiss(*entry_hash, now_ns) : 0;
    Evict(std::max(asked_ns, now_ns - kIdleLimitNs), target, &balance.used);
  }
  if (balance.used <= target) return ledger_.Write({balance.used + cost, balance.charged + cost});
  if (balance.used != before->used) ledger_.Write(balance);
  return false;
}

void CacheSpace::Refund(uint64_t cost) {
  const Ledger::Lock lock(ledger_);
  if (const auto balance = ledger_.Read(); lock.held() && balance) {
    ledger_.Write({Minus(balance->used, cost), balance->charged});
  }
}

bool CacheSpace::NeedsSweep(uint64_t cost) const {
  const auto now = std::chrono::steady_clock::now();
  const auto balance = ledger_.Read();
  if (!balance) return now >= may_sweep_at_;
  if (balance->used + cost <= capacity_) return false;
  return now >= (victims_.empty() ? may_sweep_at_ : should_sweep_at_);
}

// Counts the folder afresh and finds the next victims. Others go on meanwhile, and what they add
// may be counted twice until the next sweep.
void CacheSpace::Sweep() {
  const auto started = std::chrono::steady_clock::now();
  uint64_t charged_before = 0;
  {
    const Ledger::Lock lock(ledger_);
    if (!lock.held()) return;
    charged_before = ledger_.Read().value_or(Ledger::Balance()).charged;
  }
  const int descriptor = openat(folder_, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  const std::unique_ptr<DIR, CloseListing> listing(fdopendir(descriptor));
  if (!listing) return;

  const auto older = [](const Victim& a, const Victim& b) { return a.used_ns < b.used_ns; };
  const int64_t abandoned_ns = Nanoseconds(Now()) - kUnfinishedLimitNs;
  uint64_t found = 0;
  victims_.clear();
  while (const dirent* entry = readdir(listing.get())) {
    const char* name = entry->d_name;
    struct stat file = {};
    if (std::strcmp(name, kLedgerName) == 0 ||
        fstatat(folder_, name, &file, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(file.st_mode)) {
      continue;
    }
    const int64_t used_ns = Nanoseconds(file.st_mtim);
    if (name[0] == kUnfinishedMark && used_ns < abandoned_ns) {
      unlinkat(folder_, name, 0);
      continue;
    }
    found += Cost(file.st_size);
    victims_.push_back({used_ns, name});
    std::push_heap(victims_.begin(), victims_.end(), older);
    if (victims_.size() > kMaxVictims) {
      std::pop_heap(victims_.begin(), victims_.end(), older);
      victims_.pop_back();
    }
  }
  std::sort(victims_.rbegin(), victims_.rend(), older);

  // Sweeping takes at most a tenth of the thread's time.
  const auto now = std::chrono::steady_clock::now();
  may_sweep_at_ = now + 9 * (now - started);
  should_sweep_at_ = may_sweep_at_ + std::chrono::minutes(1);

  const Ledger::Lock lock(ledger_);
  if (!lock.held()) return;
  // Does something only after the limit was lowered.
  Evict(INT64_MAX, capacity_, &found);
  const uint64_t charged = ledger_.Read().value_or(Ledger::Balance()).charged;
  const bool written = ledger_.Write({found + Minus(charged, charged_before), charged});
  if (written && victims_.empty()) may_sweep_at_ = now;
}

void CacheSpace::Evict(int64_t idle_since_ns, uint64_t target, uint64_t* used) {
  for (; *used > target && !victims_.empty(); victims_.pop_back()) {
    const Victim& victim = victims_.back();
    if (victim.used_ns >= idle_since_ns) return;
    struct stat file = {};
    if (fstatat(folder_, victim.name.c_str(), &file, 0) == 0 &&
        Nanoseconds(file.st_mtim) == victim.used_ns &&
        unlinkat(folder_, victim.name.c_str(), 0) == 0) {
      *used = Minus(*used, Cost(file.st_size));
    }
  }
}

}  // namespace s3e
