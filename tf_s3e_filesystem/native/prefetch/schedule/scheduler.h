// Decides which blocks of one object to fetch, keep and drop.

#ifndef TF_S3E_FILESYSTEM_NATIVE_PREFETCH_SCHEDULE_SCHEDULER_H_
#define TF_S3E_FILESYSTEM_NATIVE_PREFETCH_SCHEDULE_SCHEDULER_H_

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "tf_s3e_filesystem/native/prefetch/fetch/cache_tier.h"
#include "tf_s3e_filesystem/native/prefetch/fetch/fetch.h"
#include "tf_s3e_filesystem/native/prefetch/fetch/remote_object.h"
#include "tf_s3e_filesystem/native/prefetch/memory/budget_shares.h"
#include "tf_s3e_filesystem/native/prefetch/schedule/access_pattern.h"
#include "tf_s3e_filesystem/native/prefetch/schedule/block_table.h"
#include "tf_s3e_filesystem/native/prefetch/schedule/read_plan.h"

namespace s3e {

// Never waits, and is not thread-safe. What it would be slow to do under its
// owner's lock it leaves in Chores.
class Scheduler {
 public:
  using Slot = BlockTable::Slot;

  struct Chores {
    void Run() const;

    std::vector<std::shared_ptr<Fetch>> unstarted;
    std::vector<std::shared_ptr<Fetch>> urgent;
    bool short_of_memory = false;
  };

  // `member` is the owner's place in the process's BudgetShares.
  Scheduler(std::shared_ptr<RemoteObject> object, BudgetShares::Member* member);

  Chores TakeChores() { return std::exchange(chores_, {}); }

  // A read is BeginRead, then Acquire and Release for each slot that it spans.
  Stream BeginRead(ByteRange read);
  // The cache to read `offset` straight from, with no slot; or null.
  CacheTier* Shortcut(const Stream& stream, uint64_t offset);
  // The slot that holds `offset`, which must not be known to be past the end.
  std::shared_ptr<Slot> Acquire(const Stream& stream, uint64_t offset);
  // `starved` says that the reader had to wait for the slot.
  void Release(const Stream& stream, Slot* slot, ByteRange copied, bool starved);
  // For a slot that turned out not to have its bytes. Release it as well.
  void Discard(const Slot& slot) { table_.Remove(slot); }

  // A slot whose reply will tell the version. Release it like any other.
  std::shared_ptr<Slot> AcquireVersion();

  void Announce(std::vector<ByteRange> ranges);
  // Requests the steps of the plan that there is room for.
  void FollowPlan();

  // Requests the object's head, up to `length`, out of the memory for hints.
  // Returns the first new slot, or null.
  std::shared_ptr<Slot> Hint(uint64_t length);

  // Frees memory for other readers.
  void GiveBack();

 private:
  uint64_t ObjectSize() const;
  uint64_t Share() const;
  void UpdateAppetite();
  bool Expected(const Slot& slot) const;
  void EvictUnexpected(uint64_t target);

  uint64_t RequestSize(uint64_t offset, uint64_t run_start, uint64_t run_end) const;
  uint64_t DemandSize(const Stream& stream, uint64_t offset) const;
  // The part of the range that may become a slot.
  ByteRange Fit(uint64_t offset, uint64_t length) const;

  std::shared_ptr<Slot> NewSlot(ByteRange range, Buffer buffer);
  std::shared_ptr<Slot> Add(ByteRange range, Buffer buffer);
  std::shared_ptr<Slot> Demand(const Stream& stream, uint64_t offset);
  std::shared_ptr<Slot> AddAhead(ByteRange range);
  bool ScansCache(const Stream& stream, uint64_t offset) const;
  void WarmCache(uint64_t offset);
  void HurryRest(const Stream& stream, const Slot& awaited);
  void ReadAhead(const Stream& stream, uint64_t offset);

  const std::shared_ptr<RemoteObject> object_;
  const ReadOptions& options_;
  BudgetShares::Member* const member_;
  const std::shared_ptr<CacheTier> cache_;
  const std::shared_ptr<RequestGate::Lane> lane_;

  AccessPattern pattern_;
  ReadPlan plan_;
  BlockTable table_;
  Chores chores_;
  uint64_t appetite_ = 0;
  uint64_t warmed_to_ = 0;
  bool starved_ = false;
  bool cache_is_serving_ = false;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_PREFETCH_SCHEDULE_SCHEDULER_H_
