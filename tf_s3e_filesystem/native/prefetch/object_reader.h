// The reader of one object within one process: waits for blocks and copies from them.

#ifndef TF_S3E_FILESYSTEM_NATIVE_PREFETCH_OBJECT_READER_H_
#define TF_S3E_FILESYSTEM_NATIVE_PREFETCH_OBJECT_READER_H_

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "tf_s3e_filesystem/native/base/interruption.h"
#include "tf_s3e_filesystem/native/prefetch/fetch/remote_object.h"
#include "tf_s3e_filesystem/native/prefetch/memory/budget_shares.h"
#include "tf_s3e_filesystem/native/prefetch/reader.h"
#include "tf_s3e_filesystem/native/prefetch/schedule/scheduler.h"

namespace s3e {

class ObjectReader final : public Reader,
                           public BudgetShares::Member,
                           public std::enable_shared_from_this<ObjectReader> {
 public:
  explicit ObjectReader(std::shared_ptr<RemoteObject> object);
  ~ObjectReader() override;

  const RemoteObject& object() const { return *object_; }

  Status Read(uint64_t offset, size_t length, char* out, size_t* bytes_read) override;
  Status GetVersion(ObjectVersion* version) override;
  void WillRead(std::vector<ByteRange> ranges) override;

  // Fetches the object's first block for a reader to come, and says whether the
  // budget allowed that. Until it is read, nobody reclaims that memory.
  bool Prefetch();

 private:
  // A slot, and what it held when it was acquired.
  struct Lease {
    std::shared_ptr<Scheduler::Slot> slot;
    std::shared_ptr<Block> block;
    std::shared_ptr<Fetch> fetch;
    std::shared_ptr<SpilledBlock> spilled;
  };

  static Lease LeaseOf(std::shared_ptr<Scheduler::Slot> slot);

  // Runs `step` under the lock, and then the chores that it left.
  template <typename Step>
  auto Schedule(Step step);
  void Join();
  void GiveBack() override;

  // Copies what one slot or cached chunk has of `wanted`, which may be nothing yet.
  Status ReadSlot(const Stream& stream, ByteRange wanted, char* out, InterruptWatch* watch,
                  uint64_t* copied, bool* past_end);
  // Waits for the first `bytes` of the lease's block.
  Status Await(const Lease& lease, uint64_t bytes, InterruptWatch* watch) const;

  const std::shared_ptr<RemoteObject> object_;
  std::atomic<bool> joined_{false};

  std::mutex mutex_;
  Scheduler scheduler_;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_PREFETCH_OBJECT_READER_H_
