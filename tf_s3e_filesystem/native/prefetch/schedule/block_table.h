// The blocks of one reader: in flight, in memory or spilled.

#ifndef TF_S3E_FILESYSTEM_NATIVE_PREFETCH_SCHEDULE_BLOCK_TABLE_H_
#define TF_S3E_FILESYSTEM_NATIVE_PREFETCH_SCHEDULE_BLOCK_TABLE_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <utility>

#include "tf_s3e_filesystem/native/base/range_source.h"
#include "tf_s3e_filesystem/native/prefetch/fetch/fetch.h"
#include "tf_s3e_filesystem/native/prefetch/fetch/remote_object.h"
#include "tf_s3e_filesystem/native/prefetch/memory/block.h"
#include "tf_s3e_filesystem/native/prefetch/memory/spill.h"

namespace s3e {

// Slots never overlap, so no byte is fetched twice while its slot lasts. Not
// thread-safe.
class BlockTable {
 public:
  struct Slot {
    uint64_t end() const { return range.offset + range.length; }
    // The bytes that it has; fewer than its length at the object's end.
    uint64_t filled() const { return block ? block->filled() : range.length; }
    // Whether all its bytes were handed out.
    bool spent() const;
    void NoteRead(ByteRange read);

    ByteRange range;
    // Either these two are set, or `spilled` is.
    std::shared_ptr<Block> block;
    std::shared_ptr<Fetch> fetch;
    std::shared_ptr<SpilledBlock> spilled;

    // Reads in progress. A slot that has any is neither evicted nor removed.
    uint32_t readers = 0;
    // Its step of the read plan, or 0.
    uint64_t plan_step = 0;
    uint64_t last_used = 0;
    // How much was read of it, and the span of those reads.
    uint64_t bytes_read = 0;
    uint64_t read_from = UINT64_MAX;
    uint64_t read_to = 0;
  };

  explicit BlockTable(std::shared_ptr<RemoteObject> object) : object_(std::move(object)) {}
  BlockTable(const BlockTable&) = delete;
  BlockTable& operator=(const BlockTable&) = delete;
  ~BlockTable();

  // The length of the slots that are not spilled.
  uint64_t bytes_in_memory() const { return bytes_in_memory_; }

  std::shared_ptr<Slot> Find(uint64_t offset) const;
  // Null if there is none.
  std::shared_ptr<Slot> First() const;
  // The free range around `offset`, which is in no slot.
  ByteRange GapAt(uint64_t offset) const;

  void Insert(std::shared_ptr<Slot> slot);
  void Touch(Slot* slot) { slot->last_used = ++clock_; }
  // Does nothing if the slot has gone. Its readers, if any, may finish.
  void Remove(const Slot& slot);
  // Removes the spent slots that end in (from, to].
  void RemoveSpent(uint64_t from, uint64_t to);

  // Frees memory down to `target`, from the slots that `evictable` accepts.
  // Those that were read go first, oldest first, then the furthest ahead. Unread
  // bytes are spilled if there is room. A request under way is left to finish.
  void Evict(uint64_t target, const std::function<bool(const Slot&)>& evictable);

 private:
  const std::shared_ptr<RemoteObject> object_;
  std::map<uint64_t, std::shared_ptr<Slot>> slots_;
  uint64_t bytes_in_memory_ = 0;
  uint64_t clock_ = 0;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_PREFETCH_SCHEDULE_BLOCK_TABLE_H_
