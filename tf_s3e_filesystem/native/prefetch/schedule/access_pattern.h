// Tells sequential reading from seeking, and sizes the window to fetch ahead.

#ifndef TF_S3E_FILESYSTEM_NATIVE_PREFETCH_SCHEDULE_ACCESS_PATTERN_H_
#define TF_S3E_FILESYSTEM_NATIVE_PREFETCH_SCHEDULE_ACCESS_PATTERN_H_

#include <cstdint>
#include <vector>

#include "tf_s3e_filesystem/native/base/range_source.h"
#include "tf_s3e_filesystem/native/base/read_options.h"

namespace s3e {

// Reads that follow each other, give or take a short jump.
struct Stream {
  uint64_t start = 0;
  // The latest read, and the end of the furthest.
  ByteRange read;
  uint64_t position = 0;
  uint64_t bytes_read = 0;
  // How far beyond `position` to fetch.
  uint64_t window = 0;
  // The number of the latest read among all reads of the object.
  uint64_t last_used = 0;
};

// Follows a few streams at once, as threads that share a file make them.
// Not thread-safe.
class AccessPattern {
 public:
  // Bytes this far behind a stream are kept for a short jump back.
  static constexpr uint64_t kKeptBehind = kMiB;
  static constexpr uint32_t kBlocksInAdaptiveWindow = 32;

  explicit AccessPattern(const ReadOptions& options);

  uint64_t max_window() const { return max_window_; }

  // `starved` says that the previous read had to wait for the network. `planned`
  // says that this one was announced, and so needs no guess.
  Stream Observe(ByteRange read, bool starved, bool planned);

  // The bytes that all streams would like in memory.
  uint64_t Appetite(uint64_t object_size) const;
  // Whether some stream is expected to read part of `range` soon.
  bool Expects(ByteRange range) const;

 private:
  uint64_t NextWindow(const Stream& stream, uint64_t length, bool starved) const;

  const bool fixed_;
  const uint64_t max_window_;
  std::vector<Stream> streams_;
  uint64_t reads_ = 0;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_PREFETCH_SCHEDULE_ACCESS_PATTERN_H_
