#include "tf_s3e_filesystem/native/base/statistics.h"

#include <array>
#include <atomic>

#include "common/events.h"
#include "tf_s3e_filesystem/native/base/per_process.h"

namespace s3e {
namespace {

struct Counters {
  // A cache line each, since readers and network threads count at once.
  struct alignas(64) Cell {
    std::atomic<uint64_t> total{0};
  };
  std::array<Cell, static_cast<size_t>(Counter::kEnd)> cells;
};

std::atomic<uint64_t>& CellOf(Counter counter) {
  return PerProcess<Counters>().cells[static_cast<size_t>(counter)].total;
}

}  // namespace

void Count(Counter counter, uint64_t amount) {
  CellOf(counter).fetch_add(amount, std::memory_order_relaxed);
}

uint64_t Total(Counter counter) { return CellOf(counter); }

void CountRequest(bool retry) {
  Count(Counter::kRequests);
  if (retry) Count(Counter::kRetries);
}

void Span::End(tf_ingest::EventKind kind, const std::string& url, uint64_t bytes, int64_t offset,
               int64_t object_size, bool failed) const {
  if (!tf_ingest::Tracing()) return;
  tf_ingest::Emit({kind, failed, url.data(), url.size(), offset, bytes, object_size, start_ns_,
                   tf_ingest::NowNanos()});
}

}  // namespace s3e
