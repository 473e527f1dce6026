// For a caller that knows which bytes it will need and has the memory for them, as the Arrow reader
// does. It queues ranges of any number of objects, and nothing is guessed, held or copied.

#ifndef TF_S3E_FILESYSTEM_NATIVE_PREFETCH_PLANNED_H_
#define TF_S3E_FILESYSTEM_NATIVE_PREFETCH_PLANNED_H_

#include <cstdint>
#include <functional>
#include <memory>

#include "tf_s3e_filesystem/native/base/range_source.h"
#include "tf_s3e_filesystem/native/base/read_options.h"
#include "tf_s3e_filesystem/native/base/status.h"

namespace s3e {

struct PlannedRead {
  ObjectName object;
  // An empty ETag takes any version of that size, and passes the disk cache by.
  ObjectVersion version;
  ByteRange range;
  char* out = nullptr;
  // Lower goes first, and equals in the order they came.
  int64_t priority = 0;
  // Called once, on any thread, after the last write to `out`. It must not wait.
  std::function<void(const Status&)> done;
};

// Returns the read's number, which is never 0, without waiting.
uint64_t QueueRead(std::shared_ptr<RangeSource> source, const ReadOptions& options,
                   PlannedRead read);
// Ends it soon, with kCancelled. Harmless once it is done.
void CancelRead(uint64_t number);

// Counts the caller's memory against the budget, as read-ahead unless it is `needed`.
bool ReserveMemory(const ReadOptions& options, uint64_t bytes, bool needed);
void ReleaseMemory(uint64_t bytes);

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_PREFETCH_PLANNED_H_
