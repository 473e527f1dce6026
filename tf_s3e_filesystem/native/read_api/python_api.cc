// The read path as Python calls it. An int result is a Code, and its message is the last error.

#include <cstdint>
#include <memory>
#include <string_view>

#include "common/export.h"
#include "tf_s3e_filesystem/native/base/interruption.h"
#include "tf_s3e_filesystem/native/base/per_process.h"
#include "tf_s3e_filesystem/native/base/statistics.h"
#include "tf_s3e_filesystem/native/prefetch/memory/memory_budget.h"
#include "tf_s3e_filesystem/native/runtime/last_error.h"
#include "tf_s3e_filesystem/native/runtime/runtime.h"

namespace s3e {

TF_INGEST_EXPORT int s3e_reader_open(const char* url, Reader** out) {
  std::unique_ptr<Reader> reader;
  const Status status = Caught([&] { return OpenForReading(url, &reader); });
  *out = reader.release();
  return ReturnCode(status);
}

TF_INGEST_EXPORT void s3e_reader_free(Reader* reader) { delete reader; }

TF_INGEST_EXPORT int s3e_reader_size(Reader* reader, uint64_t* size) {
  ObjectVersion version;
  const Status status = Caught([&] { return reader->GetVersion(&version); });
  *size = version.size;
  return ReturnCode(status);
}

TF_INGEST_EXPORT int s3e_reader_read(Reader* reader, uint64_t offset, size_t length, char* out,
                                     size_t* bytes_read) {
  return ReturnCode(Caught([&] { return reader->Read(offset, length, out, bytes_read); }));
}

TF_INGEST_EXPORT int s3e_reader_will_read(Reader* reader, const ByteRange* ranges, size_t count) {
  return ReturnCode(Caught([&] {
    reader->WillRead({ranges, ranges + count});
    return Status();
  }));
}

TF_INGEST_EXPORT int s3e_statistic(const char* name, uint64_t* value) {
  const std::string_view wanted = name;
  if (const auto counter = FindCounter(wanted)) {
    *value = Total(*counter);
  } else if (wanted == "memory_bytes") {
    *value = PerProcess<MemoryBudget>().used();
  } else if (wanted == "peak_memory_bytes") {
    *value = PerProcess<MemoryBudget>().peak();
  } else {
    return ReturnCode({Code::kInvalidArgument, "no statistic is called " + std::string(wanted)});
  }
  return 0;
}

TF_INGEST_EXPORT void s3e_watch_interrupts(const void* (*current_action)(), const void* stop) {
  WatchInterrupts(current_action, stop);
}

}  // namespace s3e
