#include "tf_s3e_filesystem/native/prefetch/memory/memory_budget.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "tf_s3e_filesystem/native/base/read_options.h"

namespace s3e {
namespace {

// Larger buffers get mappings of their own, which go back to the system for
// certain, as malloc's arenas do not.
constexpr uint64_t kSmallestMapping = 64 * kKiB;

char* Map(uint64_t bytes) {
  void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED) return nullptr;
  madvise(data, bytes, MADV_HUGEPAGE);
  // A child abandons its parent's blocks, so it need not inherit their pages.
  madvise(data, bytes, MADV_DONTFORK);
  return static_cast<char*>(data);
}

}  // namespace

Buffer::Buffer(Buffer&& other) noexcept
    : budget_(other.budget_),
      bytes_(std::exchange(other.bytes_, 0)),
      data_(std::exchange(other.data_, nullptr)) {}

Buffer::~Buffer() {
  budget_->used_ -= bytes_;
  if (data_ != nullptr) budget_->Give(data_, bytes_);
}

bool Buffer::Allocate(uint64_t size) {
  budget_->used_ -= bytes_ - size;
  bytes_ = size;
  if (size == 0) return true;
  data_ = budget_->Take(size);
  return data_ != nullptr;
}

uint64_t MemoryBudget::Ceiling(Need need) const {
  const uint64_t sixteenth = limit_ / 16;
  switch (need) {
    case Need::kHint:
      return 10 * sixteenth;
    case Need::kReadAhead:
      return 13 * sixteenth;
    case Need::kRead:
      break;
  }
  return 15 * sixteenth;
}

std::optional<Buffer> MemoryBudget::TryClaim(uint64_t bytes, Need need) {
  const uint64_t ceiling = Ceiling(need);
  uint64_t used = used_;
  while (used + bytes <= ceiling) {
    if (used_.compare_exchange_weak(used, used + bytes)) {
      NotePeak(used + bytes);
      return Buffer(this, bytes);
    }
  }
  return std::nullopt;
}

Buffer MemoryBudget::Claim(uint64_t bytes) {
  NotePeak(used_ += bytes);
  return {this, bytes};
}

bool MemoryBudget::Reserve(uint64_t bytes, bool needed) {
  auto claim = needed ? Claim(bytes) : TryClaim(bytes, Need::kReadAhead);
  if (!claim) return false;
  reserved_ += std::exchange(claim->bytes_, 0);
  TrimPool(limit_ - std::min(limit(), used()));
  return true;
}

// A forked child may release what its parent reserved.
void MemoryBudget::Release(uint64_t bytes) {
  uint64_t reserved = reserved_;
  while (!reserved_.compare_exchange_weak(reserved, reserved - std::min(reserved, bytes))) {
  }
  used_ -= std::min(reserved, bytes);
}

void MemoryBudget::NotePeak(uint64_t used) {
  uint64_t peak = peak_;
  while (peak < used && !peak_.compare_exchange_weak(peak, used)) {
  }
}

void MemoryBudget::ReleaseIdleMemory() {
  if (!taken_lately_.exchange(false)) TrimPool(0);
}

char* MemoryBudget::Take(uint64_t bytes) {
  if (bytes < kSmallestMapping) return static_cast<char*>(std::malloc(bytes));
  taken_lately_ = true;
  char* data = nullptr;
  uint64_t old_bytes = 0;
  {
    const std::lock_guard lock(pool_mutex_);
    if (!pool_.empty()) {
      // The latest of the right size is the likeliest to be in a CPU cache.
      auto closest = pool_.upper_bound(bytes);
      if (closest != pool_.begin()) --closest;
      old_bytes = closest->first;
      data = closest->second;
      pooled_bytes_ -= old_bytes;
      pool_.erase(closest);
    }
  }
  if (old_bytes == bytes) return data;
  TrimPool(limit_ - std::min(limit(), used()));
  if (data == nullptr) return Map(bytes);
  void* resized = mremap(data, old_bytes, bytes, MREMAP_MAYMOVE);
  if (resized != MAP_FAILED) return static_cast<char*>(resized);
  munmap(data, old_bytes);
  return nullptr;
}

void MemoryBudget::Give(char* data, uint64_t bytes) {
  if (bytes < kSmallestMapping) {
    std::free(data);
    return;
  }
  const std::lock_guard lock(pool_mutex_);
  pool_.emplace(bytes, data);
  pooled_bytes_ += bytes;
}

void MemoryBudget::TrimPool(uint64_t keep_bytes) {
  while (true) {
    std::unique_lock lock(pool_mutex_);
    if (pooled_bytes_ <= keep_bytes) return;
    const auto [bytes, data] = *pool_.begin();
    pool_.erase(pool_.begin());
    pooled_bytes_ -= bytes;
    lock.unlock();
    munmap(data, bytes);
  }
}

}  // namespace s3e
