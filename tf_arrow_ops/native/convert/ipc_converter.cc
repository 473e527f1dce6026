#include "tf_arrow_ops/native/convert/ipc_converter.h"

#include <memory>
#include <vector>

#include "tf_arrow_ops/native/base/limits.h"
#include "tf_arrow_ops/native/ipc/record_batch.h"

namespace tf_arrow {

void ConvertIpc(const Converter& converter, const Bytes& bytes, std::string_view origin,
                TensorSink& sink) {
  const MemorySource source(bytes);
  FileIndex index;
  std::vector<std::shared_ptr<Chunk>> chunks;
  std::vector<Rows> rows;
  InContext(origin, [&] {
    index = IndexFile(source);
    if (index.format != Format::kArrowFile && index.format != Format::kArrowStream) {
      Fail(Code::kInvalidArgument, "expected Arrow IPC bytes, found Parquet or Feather V1");
    }
    const std::vector<size_t> chosen = converter.Locate(index.schema);
    for (size_t i = 0; i < chosen.size(); ++i) {
      if (chosen[i] != Converter::kAbsent) continue;
      Fail(Code::kInvalidArgument, "there is no column '", converter.columns()[i].name, "'");
    }
    Dictionaries dictionaries(index.dictionaries, index.seal);
    Allowance held(bytes.size);  // All batches are in memory at once.
    for (const StoredBatch& stored : index.batches) {
      const StoredMessage message(source.Peek(stored.block.metadata()), stored, index.seal);
      const auto batch = DecodeBatch(source, message, index.schema, chosen, dictionaries);
      held.Spend(batch->decoded_bytes);
      Chunk& chunk = *chunks.emplace_back(std::make_shared<Chunk>());
      chunk.origin = origin;
      for (size_t i = 0; i < chosen.size(); ++i) {
        chunk.columns.push_back({&index.schema[chosen[i]], batch->columns[i]});
      }
      chunk.decoded_bytes = batch->decoded_bytes;
      chunk.memory = batch;
      rows.push_back({&chunk, 0, batch->rows});
    }
    if (!chunks.empty()) chunks[0]->stored_bytes = bytes.size;
  });
  converter.Convert(rows, sink);
}

}  // namespace tf_arrow
