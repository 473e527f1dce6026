#include "common/events.h"

namespace tf_ingest {
namespace {

std::atomic<const EventSink*> attached_sink{nullptr};

__attribute__((constructor)) void AskLoadedTracer() {
  if (void* get = FindInLoadedLibrary("libtf_darshan.so", "TfIngestGetEventSink")) {
    attached_sink.store(reinterpret_cast<decltype(&TfIngestGetEventSink)>(get)());
  }
}

const EventSink* ListeningSink() {
  const EventSink* sink = attached_sink.load(std::memory_order_acquire);
  return sink != nullptr && sink->listening.load(std::memory_order_relaxed) ? sink : nullptr;
}

}  // namespace

bool Tracing() { return ListeningSink() != nullptr; }

void Emit(const Event& event) {
  if (const EventSink* sink = ListeningSink()) sink->record(&event);
}

int64_t BeginMappedRead() {
  const EventSink* sink = ListeningSink();
  if (sink == nullptr) return 0;
  sink->begin_mapped_read();
  return NowNanos();
}

// The scope opens outside a capture too, since one may start before it closes.
CacheIoScope::CacheIoScope() : sink_(attached_sink.load(std::memory_order_acquire)) {
  if (sink_ != nullptr) sink_->enter_cache_io();
}

CacheIoScope::~CacheIoScope() {
  if (sink_ != nullptr) sink_->leave_cache_io();
}

}  // namespace tf_ingest

void TfIngestAttachEventSink(const tf_ingest::EventSink* sink) {
  tf_ingest::attached_sink.store(sink);
}
