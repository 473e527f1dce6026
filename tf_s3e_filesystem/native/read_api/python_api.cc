// The read path as _reader.py and _stats.py call it.

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "common/entry.h"
#include "tf_s3e_filesystem/native/base/per_process.h"
#include "tf_s3e_filesystem/native/base/statistics.h"
#include "tf_s3e_filesystem/native/prefetch/memory/memory_budget.h"
#include "tf_s3e_filesystem/native/runtime/runtime.h"

namespace s3e {
namespace {

using tf_ingest::Value;

Reader* ReaderOf(const Value& request) { return request["reader"].address<Reader>(); }

std::vector<ByteRange> RangesOf(const Value& pairs) {
  std::vector<ByteRange> ranges;
  for (const Value& pair : pairs.list()) {
    ranges.push_back({static_cast<uint64_t>(pair.list().at(0).integer(0)),
                      static_cast<uint64_t>(pair.list().at(1).integer(0))});
  }
  return ranges;
}

}  // namespace

// The request that finds the object also brings the ranges in `first`.
TF_INGEST_ENTRY(s3e_reader_open) {
  std::unique_ptr<Reader> reader;
  ThrowIfError(OpenForReading(request["url"].string(), &reader));
  reader->WillRead(RangesOf(request["first"]));
  ObjectVersion version;
  ThrowIfError(reader->GetVersion(&version));
  reader->WillRead({});
  return Value::Record({{"reader", Value::Address(reader.release())}, {"size", version.size}});
}

TF_INGEST_ENTRY(s3e_reader_free) {
  delete ReaderOf(request);
  return {};
}

TF_INGEST_ENTRY(s3e_reader_read) {
  size_t bytes_read = 0;
  ThrowIfError(ReaderOf(request)->Read(request["offset"].integer(0), request["length"].integer(0),
                                       request["out"].address<char>(), &bytes_read));
  return bytes_read;
}

TF_INGEST_ENTRY(s3e_reader_will_read) {
  ReaderOf(request)->WillRead(RangesOf(request["ranges"]));
  return {};
}

TF_INGEST_ENTRY(s3e_statistics) {
  const auto& budget = PerProcess<MemoryBudget>();
#define S3E_FIELD(enumerator, name) {#name, Total(Counter::enumerator)},
  return Value::Record({S3E_COUNTERS(S3E_FIELD){"memory_bytes", budget.used()},
                        {"peak_memory_bytes", budget.peak()}});
#undef S3E_FIELD
}

}  // namespace s3e
