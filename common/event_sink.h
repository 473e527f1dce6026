// How the S3 and Arrow libraries tell the tracer what they do.
//
// The libraries load separately and in any order, so whichever comes second finds the other.
// A producer links :events, calls what events.h declares, and exports TfIngestAttachEventSink.
// The tracer exports TfIngestGetEventSink, and calls AttachToProducers once it is loaded.

#ifndef COMMON_EVENT_SINK_H_
#define COMMON_EVENT_SINK_H_

#include <time.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "common/export.h"
#include "common/loaded_library.h"

namespace tf_ingest {

enum class EventKind : uint32_t {
  // The job's own calls, on its thread. `bytes` were handed over.
  kS3Read,
  kS3Write,
  // One attempt on the network, on any thread. `bytes` of its body moved.
  kS3Get,
  kS3Head,
  kS3List,
  kS3Put,  // Also each step of a multipart upload.
  kS3Copy,
  kS3Delete,
  // An attempt will be repeated. It has its own event as well.
  kS3Retry,
  // The part of a kS3Read that waited for the network.
  kS3Stall,
  // `bytes` came from the disk cache and not from the network.
  kS3CacheHit,
  // `bytes` were fetched and then dropped unread.
  kS3Waste,
  // `bytes` of Arrow data became tensors.
  kArrowDecode,
  // `bytes` were handed out of a mapping. The duration is the time in page faults.
  kMappedRead,
  // The job's own stat, exists, list or glob on S3, on its thread.
  kS3Lookup,
  // on_error="skip" left out a damaged place. `bytes` is the number of rows that were lost.
  kArrowSkip,
};

struct Event {
  EventKind kind = EventKind::kS3Read;
  bool failed = false;
  // "s3://bucket/key" (also for s3e://) or a local path. Valid during the call; no final zero.
  const char* path = nullptr;
  size_t path_size = 0;
  int64_t offset = -1;  // -1: none.
  uint64_t bytes = 0;
  int64_t file_size = -1;  // -1: unknown.
  // From NowNanos.
  int64_t start_ns = 0;
  int64_t end_ns = 0;
};

// Lives as long as the process. Its functions never throw, and work on any thread at any time.
struct EventSink {
  // Whether a capture is in progress, or the job is being counted.
  std::atomic<bool> listening;
  void (*record)(const Event* event);
  // Between the two, this thread's file I/O is the disk cache's and not the user's. They nest.
  void (*enter_cache_io)();
  void (*leave_cache_io)();
  // The time of this thread's next mmap will be reported as a kMappedRead.
  void (*begin_mapped_read)();
};

// The profiler's clock.
inline int64_t NowNanos() {
  timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return now.tv_sec * int64_t{1000000000} + now.tv_nsec;
}

}  // namespace tf_ingest

TF_INGEST_EXPORT const tf_ingest::EventSink* TfIngestGetEventSink();
TF_INGEST_EXPORT void TfIngestAttachEventSink(const tf_ingest::EventSink* sink);

namespace tf_ingest {

// Gives `sink` to the producers that are loaded now. Later ones ask for it themselves.
inline void AttachToProducers(const EventSink* sink) {
  for (const char* producer : {"libtf_s3e.so", "libtf_arrow_ops.so"}) {
    if (void* attach = FindInLoadedLibrary(producer, "TfIngestAttachEventSink")) {
      reinterpret_cast<decltype(&TfIngestAttachEventSink)>(attach)(sink);
    }
  }
}

}  // namespace tf_ingest

#endif  // COMMON_EVENT_SINK_H_
