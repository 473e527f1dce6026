// Indexes any bytes as a file or stream, and converts every column that has tensors.

#include <cstddef>
#include <cstdint>
#include <string>

#include "tf_arrow_ops/native/convert/ipc_converter.h"
#include "tf_arrow_ops/native/convert/leaves.h"
#include "tf_arrow_ops/native/convert/memory_sink.h"
#include "tf_arrow_ops/native/ipc/file_index.h"

namespace tf_arrow {
namespace {

void ConvertColumn(const Field& column, const Bytes& bytes) {
  const Schema columns = {column};
  std::vector<NullRule> rules;
  for (const Field* leaf : FlatTensors(columns)) {
    rules.push_back({true, std::string(leaf == nullptr ? 0 : ElementBytes(*leaf), '\1')});
  }
  MemorySink sink;
  ConvertIpc(Converter(columns, rules), bytes, "input", sink);
}

void Expect(const Status& outcome) {
  if (outcome.code() == Code::kInternal) __builtin_trap();  // An exception that is not ours.
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  // No copy, so that ASan sees a read that is one byte past the end.
  const Bytes bytes{reinterpret_cast<const char*>(data), static_cast<int64_t>(size), nullptr};
  Expect(Caught([&] {
    const Schema schema = IndexFile(MemorySource(bytes)).schema;
    for (size_t i = 0; i < schema.size() && i < 4; ++i) {
      Expect(Caught([&] { ConvertColumn(schema[i], bytes); }));
    }
  }));
  return 0;
}

}  // namespace tf_arrow
