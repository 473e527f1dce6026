// Divides the memory budget among the open readers.

#ifndef TF_S3E_FILESYSTEM_NATIVE_PREFETCH_MEMORY_BUDGET_SHARES_H_
#define TF_S3E_FILESYSTEM_NATIVE_PREFETCH_MEMORY_BUDGET_SHARES_H_

#include <atomic>
#include <cstdint>
#include <mutex>
#include <unordered_set>

#include "tf_s3e_filesystem/native/base/task_queue.h"

namespace s3e {

// Shares are in proportion to appetite, so idle and finished files cost the busy
// ones nothing. Thread-safe; a read uses only its atomics unless memory is short.
class BudgetShares {
 public:
  class Member {
   public:
    // Frees what exceeds the member's share. Must not wait for a lock.
    virtual void GiveBack() = 0;

   protected:
    ~Member() = default;

   private:
    friend class BudgetShares;
    std::atomic<uint64_t> appetite_{0};
    std::atomic<int> idle_seconds_{0};
  };

  void Join(Member* member);
  // No call of GiveBack outlasts it.
  void Leave(Member* member);

  // Has the budget's pool emptied once it falls idle. Joining does that too.
  void WatchPool();

  // Also marks the member as active.
  void SetAppetite(Member* member, uint64_t bytes);
  uint64_t ShareOf(const Member& member) const;

  // Asks all members to give back, unless that was done a moment ago.
  void Reclaim();

 private:
  void Tick();

  std::atomic<uint64_t> total_appetite_{0};
  std::atomic<uint64_t> member_count_{0};
  std::atomic<Clock::time_point> next_reclaim_{};

  std::mutex mutex_;
  std::unordered_set<Member*> members_;
  bool ticking_ = false;
  int empty_ticks_ = 0;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_PREFETCH_MEMORY_BUDGET_SHARES_H_
