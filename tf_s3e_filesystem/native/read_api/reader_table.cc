// The read path as the Arrow ops call it.

#include "common/reader_table.h"

#include <cstdio>
#include <memory>
#include <string>
#include <utility>

#include "tf_s3e_filesystem/native/base/interruption.h"
#include "tf_s3e_filesystem/native/prefetch/planned.h"
#include "tf_s3e_filesystem/native/runtime/runtime.h"

namespace s3e {
namespace {

using tf_ingest::RemoteError;

template <typename Operation>
bool Succeeds(RemoteError* error, Operation operation) {
  const Status status = Caught(operation);
  if (status.ok()) return true;
  error->code = static_cast<int>(status.code());
  std::snprintf(error->message, sizeof(error->message), "%s", status.message().c_str());
  return false;
}

uint64_t Fetch(const tf_ingest::RemoteRequest* request) {
  const auto done = [call = request->done, context = request->context](const Status& status) {
    call(context, static_cast<int>(status.code()), status.message().c_str());
  };
  uint64_t number = 0;
  const Status status = Caught([&]() -> Status {
    PlannedRead read{{},
                     {request->object_size, request->etag},
                     {request->offset, request->length},
                     request->out,
                     request->priority,
                     done};
    if (read.range.offset > read.version.size ||
        read.range.length > read.version.size - read.range.offset) {
      return {Code::kInvalidArgument, std::string(request->url) + ": a range passes its end"};
    }
    std::shared_ptr<RangeSource> source;
    ReadOptions options;
    RETURN_IF_ERROR(ResolveForReading(request->url, &source, &read.object, &options));
    if (read.range.length > 0) number = QueueRead(std::move(source), options, std::move(read));
    return {};
  });
  if (number == 0) done(status);
  return number;
}

void Cancel(uint64_t number) {
  static_cast<void>(Caught([&] { CancelRead(number); }));
}

bool Version(const char* url, tf_ingest::RemoteVersion* out, RemoteError* error) {
  return Succeeds(error, [&] {
    std::unique_ptr<Reader> reader;
    RETURN_IF_ERROR(OpenForReading(url, &reader));
    ObjectVersion version;
    RETURN_IF_ERROR(reader->GetVersion(&version));
    out->size = version.size;
    std::snprintf(out->etag, sizeof(out->etag), "%s", version.etag.c_str());
    return Status();
  });
}

bool Reserve(uint64_t bytes, bool needed) {
  return ReserveMemory(LatestReadOptions(), bytes, needed);
}

bool Interrupted(int64_t since_ns) {
  return InterruptWatch(Clock::time_point(std::chrono::nanoseconds(since_ns))).Interrupted();
}

constexpr tf_ingest::ReaderTable kTable = {Fetch,   Cancel,        Version,
                                           Reserve, ReleaseMemory, Interrupted};

}  // namespace
}  // namespace s3e

TF_INGEST_EXPORT const tf_ingest::ReaderTable* TfIngestGetReaderTable() { return &s3e::kTable; }
