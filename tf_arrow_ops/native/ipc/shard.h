// What makes an Arrow file one of our shards: see docs/shard-format.md.

#ifndef TF_ARROW_OPS_NATIVE_IPC_SHARD_H_
#define TF_ARROW_OPS_NATIVE_IPC_SHARD_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tf_arrow_ops/native/base/bytes.h"
#include "tf_arrow_ops/native/ipc/block.h"

namespace tf_arrow {

// What a footer says beyond Arrow's own fields. All is empty for a file of another writer, or of a
// version that is not known here.
struct ShardNotes {
  bool checksums = false;
  std::optional<bool> compressed;
  std::string_view batch_rows;
};

// Checks the footer's checksum, if it has one.
ShardNotes ReadShardNotes(std::string_view footer);

uint32_t SealInFooter(std::string_view footer);

// The magic word and the schema. `schema_message` is framed, as in a stream.
std::string ShardStart(std::string_view schema_message);

struct SealedMessage {
  int64_t metadata_bytes = 0;
  int64_t body_bytes = 0;
  std::optional<int64_t> dictionary_id;
};

// Writes a batch or dictionary message to `out`, with its buffers aligned and with checksums.
// `flatbuffer` is its metadata, with no prefix.
SealedMessage SealMessage(std::string_view flatbuffer, const Bytes& body, uint32_t seal, char* out,
                          int64_t capacity);

// All that follows the last batch.
std::string ShardEnd(std::string_view schema_message, const std::vector<Block>& dictionaries,
                     const std::vector<StoredBatch>& batches, bool compressed);

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_IPC_SHARD_H_
