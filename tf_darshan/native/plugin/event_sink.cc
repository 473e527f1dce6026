#include "tf_darshan/native/plugin/event_sink.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <optional>

#include "common/event_sink.h"
#include "tf_darshan/native/record/ledger.h"
#include "tf_darshan/native/record/recorder.h"

namespace tf_darshan {
namespace {

using tf_ingest::EventKind;

std::optional<Call> CallOf(EventKind kind) {
  switch (kind) {
    case EventKind::kS3Read:
      return Call::kS3Read;
    case EventKind::kS3Write:
      return Call::kS3Write;
    case EventKind::kS3Lookup:
      return Call::kS3Lookup;
    case EventKind::kS3Get:
      return Call::kS3Get;
    case EventKind::kS3Put:
      return Call::kS3Put;
    case EventKind::kS3Head:
    case EventKind::kS3List:
    case EventKind::kS3Copy:
    case EventKind::kS3Delete:
      return Call::kS3Meta;
    case EventKind::kS3Retry:
      return Call::kS3Retry;
    case EventKind::kS3Stall:
      return Call::kS3Stall;
    case EventKind::kS3CacheHit:
      return Call::kS3CacheHit;
    case EventKind::kS3Waste:
      return Call::kS3Waste;
    case EventKind::kArrowDecode:
      return Call::kDecode;
    case EventKind::kMappedRead:
      return Call::kMappedRead;
    case EventKind::kArrowSkip:
      return Call::kArrowSkip;
  }
  return std::nullopt;
}

// Producers read the wall clock, which may be stepped; a capture keeps monotonic time.
Span SpanOf(const tf_ingest::Event& event, Recorder& recorder) {
  const int64_t age = std::max<int64_t>(0, tf_ingest::NowNanos() - event.end_ns);
  const int64_t end = std::max<int64_t>(0, recorder.capture().Now() - age);
  const int64_t start = end - std::max<int64_t>(0, event.end_ns - event.start_ns);
  if (start < 0) recorder.BeganEarlier(-start);
  return {std::max<int64_t>(0, start), end};
}

void NoteRequest(EventKind kind, int64_t start) {
  if (kind == EventKind::kS3List) NoteListingRequest(start);
  if (kind == EventKind::kS3Put || kind == EventKind::kS3Copy || kind == EventKind::kS3Delete) {
    NoteChangingRequest(start);
  }
}

void RecordInto(Recorder& recorder, Call call, const tf_ingest::Event& event) {
  Capture& capture = recorder.capture();
  const Span span = SpanOf(event, recorder);
  const auto bytes = static_cast<int64_t>(event.bytes);
  std::string_view name(event.path, event.path_size);
  // Data in memory has no file.
  if (name.empty()) return recorder.Log(call, nullptr, span, event.offset, bytes);

  Path local;
  FileKind kind = event.kind == EventKind::kS3List ? FileKind::kDirectory : FileKind::kObject;
  if (!IsUrl(name)) {
    if (!local.Resolve(AT_FDCWD, name)) return;
    name = local.view();
    kind = FileKind::kFile;
  }
  if (!capture.options.filter.Records(name)) return;
  NoteRequest(event.kind, capture.start_monotonic + span.start);
  // A request that failed was a request all the same, and may have moved bytes.
  const bool is_request = Info(call).layer == Layer::kS3Request;
  if (event.failed) recorder.LogFailure(call, span);
  if (event.failed && !is_request) return;

  File* file = capture.files.FindOrAdd(name, kind);
  if (file == nullptr) return;
  if (event.file_size >= 0 && file->path() == name) {
    file->size.Set(event.file_size);
    file->kind.store(kind, std::memory_order_relaxed);
  }
  if (IsWaiting(Info(call).layer) && Info(call).category != Category::kMeta) {
    recorder.Transfer(call, *file, span, event.offset, event.offset, bytes);
  } else {
    recorder.Operation(call, *file, span, event.offset, bytes);
  }
}

void Record(const tf_ingest::Event* event) {
  const int saved_errno = errno;
  const std::optional<Call> call = CallOf(event->kind);
  Recorder recorder;
  if (call && recorder.is_open() && this_thread.purpose != Purpose::kUntraced) {
    RecordInto(recorder, *call, *event);
  }
  errno = saved_errno;
}

__thread int cache_depth __attribute__((tls_model("initial-exec")));

void EnterCacheIo() {
  if (cache_depth++ == 0 && this_thread.purpose == Purpose::kJob) {
    this_thread.purpose = Purpose::kDiskCache;
  }
}

void LeaveCacheIo() {
  if (--cache_depth == 0 && this_thread.purpose == Purpose::kDiskCache) {
    this_thread.purpose = Purpose::kJob;
  }
}

void BeginMappedRead() { this_thread.maps_to_read = true; }

tf_ingest::EventSink sink{{false}, Record, EnterCacheIo, LeaveCacheIo, BeginMappedRead};

}  // namespace

void SetSinkListening(bool listening) {
  if (listening) tf_ingest::AttachToProducers(&sink);
  sink.listening.store(listening);
}

}  // namespace tf_darshan

const tf_ingest::EventSink* TfIngestGetEventSink() { return &tf_darshan::sink; }
