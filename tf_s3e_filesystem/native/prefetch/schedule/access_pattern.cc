#include "tf_s3e_filesystem/native/prefetch/schedule/access_pattern.h"

#include <algorithm>

namespace s3e {
namespace {

// A stream ends when this many reads in a row have gone elsewhere.
constexpr uint64_t kStreamLifetime = 16;
// Beyond headers and indexes: a reader that got this far is scanning.
constexpr uint64_t kScanBytes = 2 * kMiB;

uint64_t Distance(uint64_t a, uint64_t b) { return a > b ? a - b : b - a; }

}  // namespace

AccessPattern::AccessPattern(const ReadOptions& options)
    : fixed_(options.prefetch_blocks.has_value()),
      max_window_(options.block_size * options.prefetch_blocks.value_or(kBlocksInAdaptiveWindow)) {}

Stream AccessPattern::Observe(ByteRange read, bool starved, bool planned) {
  ++reads_;
  streams_.erase(std::remove_if(streams_.begin(), streams_.end(),
                                [this](const Stream& stream) {
                                  return stream.last_used + kStreamLifetime < reads_;
                                }),
                 streams_.end());

  const uint64_t short_jump = std::clamp(2 * read.length, 64 * kKiB, kKeptBehind);
  auto stream = std::find_if(streams_.begin(), streams_.end(), [&](const Stream& candidate) {
    return Distance(candidate.position, read.offset) <= short_jump;
  });
  if (stream == streams_.end()) {
    stream = streams_.insert(stream, {read.offset, read, read.offset});
  }
  stream->window = planned ? 0 : std::min(NextWindow(*stream, read.length, starved), max_window_);
  stream->read = read;
  stream->bytes_read += read.length;
  stream->position = std::max(stream->position, read.offset + read.length);
  stream->last_used = reads_;
  return *stream;
}

uint64_t AccessPattern::NextWindow(const Stream& stream, uint64_t length, bool starved) const {
  // Most readers that start at the top go on to the end. Elsewhere it takes a
  // second read to make a stream, and GFile's one-byte read after a seek is none.
  const bool from_top = stream.start == 0;
  const bool continued = stream.bytes_read >= std::min(length, 64 * kKiB);
  if (!from_top && !continued) return 0;
  if (fixed_) return max_window_;

  const uint64_t total = stream.bytes_read + length;
  if (!continued) return std::min(4 * total, 64 * kMiB);
  if (total < kScanBytes) return total * (from_top ? 8 : 2);
  // Doubling would take most of a second to fill a fast link. The bound keeps
  // what a seek can waste in proportion to what was read.
  const uint64_t bound = total * (from_top ? 32 : 4);
  const uint64_t window = std::max({stream.window, 2 * length, 8 * kMiB});
  return std::min(starved ? 4 * window : window, bound);
}

uint64_t AccessPattern::Appetite(uint64_t object_size) const {
  uint64_t bytes = 0;
  for (const Stream& stream : streams_) {
    const uint64_t rest = object_size - std::min(object_size, stream.read.offset);
    bytes += std::min({stream.read.length + stream.window, max_window_, rest});
  }
  return bytes;
}

bool AccessPattern::Expects(ByteRange range) const {
  return std::any_of(streams_.begin(), streams_.end(), [&](const Stream& stream) {
    return range.offset + range.length + kKeptBehind > stream.read.offset &&
           range.offset < stream.position + stream.window;
  });
}

}  // namespace s3e
