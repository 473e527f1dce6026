#include "tf_s3e_filesystem/native/prefetch/memory/budget_shares.h"

#include <algorithm>

#include "tf_s3e_filesystem/native/base/per_process.h"
#include "tf_s3e_filesystem/native/prefetch/memory/memory_budget.h"

namespace s3e {
namespace {

// Longer than a slow model leaves one of many interleaved shards alone.
constexpr int kIdleSeconds = 30;
constexpr std::chrono::milliseconds kReclaimInterval{5};
constexpr std::chrono::seconds kTick{1};

}  // namespace

void BudgetShares::Join(Member* member) {
  WatchPool();
  const std::lock_guard lock(mutex_);
  members_.insert(member);
  member_count_ = members_.size();
}

void BudgetShares::WatchPool() {
  const std::lock_guard lock(mutex_);
  empty_ticks_ = 0;
  if (ticking_) return;
  ticking_ = true;
  TaskQueue::Timers().PostAfter(kTick, [this] { Tick(); });
}

void BudgetShares::Leave(Member* member) {
  const std::lock_guard lock(mutex_);
  members_.erase(member);
  member_count_ = members_.size();
  total_appetite_ -= member->appetite_.exchange(0);
}

void BudgetShares::SetAppetite(Member* member, uint64_t bytes) {
  member->idle_seconds_.store(0, std::memory_order_relaxed);
  if (member->appetite_ == bytes) return;
  total_appetite_ += bytes;
  total_appetite_ -= member->appetite_.exchange(bytes);
}

uint64_t BudgetShares::ShareOf(const Member& member) const {
  const uint64_t capacity = PerProcess<MemoryBudget>().Ceiling(Need::kReadAhead);
  const uint64_t appetite = member.appetite_;
  if (appetite == 0) return 0;
  const double fraction = static_cast<double>(appetite) /
                          static_cast<double>(std::max(total_appetite_.load(), appetite));
  // Large appetites do not push a small one below an equal share.
  const uint64_t equal = capacity / std::max<uint64_t>(member_count_, 1);
  return std::max(static_cast<uint64_t>(fraction * static_cast<double>(capacity)),
                  std::min(appetite, equal));
}

void BudgetShares::Reclaim() {
  const auto now = Clock::now();
  if (now < next_reclaim_.load()) return;
  next_reclaim_ = now + kReclaimInterval;
  const std::lock_guard lock(mutex_);
  for (Member* member : members_) member->GiveBack();
}

void BudgetShares::Tick() {
  PerProcess<MemoryBudget>().ReleaseIdleMemory();
  const std::lock_guard lock(mutex_);
  for (Member* member : members_) {
    if (++member->idle_seconds_ == kIdleSeconds) {
      total_appetite_ -= member->appetite_.exchange(0);
    }
  }
  // A few more after the last reader, to empty the pool.
  ticking_ = !members_.empty() || ++empty_ticks_ < 3;
  if (ticking_) TaskQueue::Timers().PostAfter(kTick, [this] { Tick(); });
}

}  // namespace s3e
