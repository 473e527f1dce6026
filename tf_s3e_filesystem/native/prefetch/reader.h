// The prefetcher. This and planned.h are its public headers.
//
// One connection to S3 is slow and each request starts late, so an object is fetched in blocks,
// several at once and ahead of the reader. A window of blocks grows while reads follow each other
// and the reader has to wait, and a seek starts a new one. A caller that knows its reads announces
// them, and nothing is guessed. The blocks of all readers share one budget of memory, in which
// bytes that a reader waits for come before read-ahead, and read-ahead before hints.
//
// Each folder uses only those below it:
//
//   .          ObjectReader waits for blocks and copies from them. HintStore keeps readers that
//              were started before their object was opened. planned.h queues ranges by priority.
//   schedule/  Scheduler chooses blocks, going by an AccessPattern and a ReadPlan, and holds them
//              in a BlockTable.
//   fetch/     Fetch fills one block, from the CacheTier or through the RequestGate. Download
//              retries, resumes and hedges the requests of a RangeSource. Delivery serves one part
//              of a planned range.
//   memory/    Block, the process's MemoryBudget, each reader's part of it (BudgetShares), and
//              SpilledBlock for what a seek left behind.
//
// A scan of a cached object skips the blocks, and reads straight from the CacheTier.
//
// A read holds its reader's lock to look a block up, and no lock while it waits or copies. Network
// threads never take that lock.

#ifndef TF_S3E_FILESYSTEM_NATIVE_PREFETCH_READER_H_
#define TF_S3E_FILESYSTEM_NATIVE_PREFETCH_READER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "tf_s3e_filesystem/native/base/range_source.h"
#include "tf_s3e_filesystem/native/base/read_options.h"
#include "tf_s3e_filesystem/native/base/status.h"

namespace s3e {

// Thread-safe, and usable in a forked child. Every byte comes from the version
// that the first reply named. Errors name the object. Destruction cancels what
// is in flight and does not wait.
class Reader {
 public:
  virtual ~Reader() = default;

  // On success `*bytes_read < length` means the object ends there, and nothing
  // else does. Never returns kOutOfRange.
  virtual Status Read(uint64_t offset, size_t length, char* out, size_t* bytes_read) = 0;

  // Costs a HEAD unless a read came first.
  virtual Status GetVersion(ObjectVersion* version) = 0;

  // Announces the ranges that will be read next, in order, in place of any
  // earlier announcement. They are fetched as the budget allows, and reads
  // inside them start no other read-ahead. Does not wait.
  virtual void WillRead(std::vector<ByteRange> ranges) = 0;
};

// Makes no request and cannot fail: a missing object shows at the first read.
std::unique_ptr<Reader> OpenReader(std::shared_ptr<RangeSource> source, ObjectName object,
                                   const ReadOptions& options);

// Starts fetching the head of `object` for an OpenReader that will follow. Does
// not wait, and does nothing when the budget is short.
void HintObject(std::shared_ptr<RangeSource> source, ObjectName object, const ReadOptions& options);

// Drops what HintObject fetched. Call it after writing or deleting `object`.
void ForgetObject(const ObjectName& object);

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_PREFETCH_READER_H_
