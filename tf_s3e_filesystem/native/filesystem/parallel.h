// Runs blocking requests side by side.

#ifndef TF_S3E_FILESYSTEM_NATIVE_FILESYSTEM_PARALLEL_H_
#define TF_S3E_FILESYSTEM_NATIVE_FILESYSTEM_PARALLEL_H_

#include <cstddef>
#include <functional>

#include "tf_s3e_filesystem/native/base/status.h"

namespace s3e {

// Calls `task` with each index below `count`. After a failure it starts no more
// and returns that failure.
Status ParallelFor(size_t count, const std::function<Status(size_t)>& task);

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_FILESYSTEM_PARALLEL_H_
