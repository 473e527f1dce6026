// The settings of the read path.

#ifndef TF_S3E_FILESYSTEM_NATIVE_BASE_READ_OPTIONS_H_
#define TF_S3E_FILESYSTEM_NATIVE_BASE_READ_OPTIONS_H_

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "tf_s3e_filesystem/native/base/retries.h"

namespace s3e {

inline constexpr uint64_t kKiB = 1024;
inline constexpr uint64_t kMiB = 1024 * kKiB;
inline constexpr uint64_t kGiB = 1024 * kMiB;

// A reader keeps the options it was opened with. The limits on memory, spill
// and connections belong to the process, which follows the latest open.
struct ReadOptions {
  // The largest request.
  uint64_t block_size = 8 * kMiB;
  // Blocks fetched ahead of a reader. Unset adapts; 0 turns prefetching off.
  std::optional<uint32_t> prefetch_blocks;
  // For the blocks of all readers. Unset is 512 MiB, or a quarter of the
  // machine's or the cgroup's memory if that is less.
  std::optional<uint64_t> memory_limit;
  // Requests in flight, beyond which only those that a reader waits for start.
  uint32_t max_connections = 128;

  // Where blocks go that a seek left behind. Empty is the temporary folder, which takes no
  // object that is encrypted with a key of the user's.
  std::string spill_dir;
  // 0 turns spilling off.
  uint64_t spill_limit = kGiB;

  // Empty turns the persistent cache off.
  std::string cache_dir;
  uint64_t cache_limit = 10 * kGiB;

  RetryPolicy retry;
  // An attempt that brings no byte for this long is given up.
  std::chrono::milliseconds stall_timeout{10000};
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_BASE_READ_OPTIONS_H_
