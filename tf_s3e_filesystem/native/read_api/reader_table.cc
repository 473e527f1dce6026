// The read path as the Arrow ops call it.

#include "common/reader_table.h"

#include <cstdio>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "tf_s3e_filesystem/native/runtime/runtime.h"

struct tf_ingest::RemoteReader {
  std::unique_ptr<s3e::Reader> reader;
  std::once_flag etag_once;
  std::string etag;
};

namespace s3e {
namespace {

using tf_ingest::RemoteError;
using tf_ingest::RemoteRange;
using tf_ingest::RemoteReader;

template <typename Operation>
bool Succeeds(RemoteError* error, Operation operation) {
  const Status status = Caught(operation);
  if (status.ok()) return true;
  error->code = static_cast<int>(status.code());
  std::snprintf(error->message, sizeof(error->message), "%s", status.message().c_str());
  return false;
}

bool Open(const char* url, RemoteReader** out, RemoteError* error) {
  return Succeeds(error, [&] {
    auto remote = std::make_unique<RemoteReader>();
    RETURN_IF_ERROR(OpenForReading(url, &remote->reader));
    *out = remote.release();
    return Status();
  });
}

void Close(RemoteReader* remote) { delete remote; }

bool Stat(RemoteReader* remote, uint64_t* size, const char** etag, RemoteError* error) {
  return Succeeds(error, [&] {
    ObjectVersion version;
    RETURN_IF_ERROR(remote->reader->GetVersion(&version));
    std::call_once(remote->etag_once, [&] { remote->etag = std::move(version.etag); });
    *size = version.size;
    *etag = remote->etag.c_str();
    return Status();
  });
}

bool Read(RemoteReader* remote, RemoteRange range, char* out, uint64_t* bytes_read,
          RemoteError* error) {
  return Succeeds(
      error, [&] { return remote->reader->Read(range.offset, range.length, out, bytes_read); });
}

// Without the memory to take the advice, the reads still work.
void WillRead(RemoteReader* remote, const RemoteRange* ranges, size_t count) {
  static_cast<void>(Caught([&] {
    std::vector<ByteRange> plan(count);
    for (size_t i = 0; i < count; ++i) plan[i] = {ranges[i].offset, ranges[i].length};
    remote->reader->WillRead(std::move(plan));
    return Status();
  }));
}

constexpr tf_ingest::ReaderTable kTable = {Open, Close, Stat, Read, WillRead};

}  // namespace
}  // namespace s3e

TF_INGEST_EXPORT const tf_ingest::ReaderTable* TfIngestGetReaderTable() { return &s3e::kTable; }
