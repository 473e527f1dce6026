// What the library has done in this process: counters, and events for the tracer.

#ifndef TF_S3E_FILESYSTEM_NATIVE_BASE_STATISTICS_H_
#define TF_S3E_FILESYSTEM_NATIVE_BASE_STATISTICS_H_

#include <cstdint>
#include <string>

#include "common/event_sink.h"

namespace s3e {

// Python's Stats says what each one means.
#define S3E_COUNTERS(X)           \
  X(kRequests, requests)          \
  X(kRetries, retries)            \
  X(kHedges, hedges)              \
  X(kBytesFetched, bytes_fetched) \
  X(kBytesRead, bytes_read)       \
  X(kBytesWasted, bytes_wasted)   \
  X(kBytesSpilled, bytes_spilled) \
  X(kCacheHits, cache_hits)       \
  X(kCacheMisses, cache_misses)   \
  X(kCacheBytes, cache_bytes)     \
  X(kHintsUsed, hints_used)       \
  X(kHintsDropped, hints_dropped) \
  X(kStallNs, stall_ns)

#define S3E_ENUMERATOR(enumerator, name) enumerator,
enum class Counter : std::uint8_t { S3E_COUNTERS(S3E_ENUMERATOR) kEnd };
#undef S3E_ENUMERATOR

// Counters start at zero, in a forked child too.
void Count(Counter counter, uint64_t amount = 1);
uint64_t Total(Counter counter);

// Counts one attempt at a request of any kind.
void CountRequest(bool retry);

// Times something from its construction, for the tracer if one is listening.
class Span {
 public:
  void End(tf_ingest::EventKind kind, const std::string& url, uint64_t bytes, int64_t offset = -1,
           int64_t object_size = -1, bool failed = false) const;

 private:
  int64_t start_ns_ = tf_ingest::NowNanos();
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_BASE_STATISTICS_H_
