// The producer's side of event_sink.h. Outside a capture each call costs two loads.

#ifndef COMMON_EVENTS_H_
#define COMMON_EVENTS_H_

#include "common/event_sink.h"

namespace tf_ingest {

// Ask before reading the clock or building a path for an event.
bool Tracing();

// Does nothing outside a capture.
void Emit(const Event& event);

// Call just before an mmap whose time will be a kMappedRead, so that it is not counted as an mmap's
// too. Gives the event's start, or 0 outside a capture.
int64_t BeginMappedRead();

// While it lives, this thread's file I/O counts as the disk cache's.
class CacheIoScope {
 public:
  CacheIoScope();
  ~CacheIoScope();
  CacheIoScope(const CacheIoScope&) = delete;
  CacheIoScope& operator=(const CacheIoScope&) = delete;

 private:
  const EventSink* const sink_;
};

}  // namespace tf_ingest

#endif  // COMMON_EVENTS_H_
