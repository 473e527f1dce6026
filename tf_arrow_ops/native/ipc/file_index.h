// Finds the messages of an Arrow file or stream without reading their bodies.

#ifndef TF_ARROW_OPS_NATIVE_IPC_FILE_INDEX_H_
#define TF_ARROW_OPS_NATIVE_IPC_FILE_INDEX_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tf_arrow_ops/native/ipc/block.h"
#include "tf_arrow_ops/native/ipc/checksums.h"
#include "tf_arrow_ops/native/ipc/schema.h"

namespace tf_arrow {

// The values are shared with binding.py.
enum class Format : uint8_t { kArrowFile, kArrowStream, kParquet, kFeatherV1 };

struct FileIndex {
  Format format = Format::kArrowFile;
  // The footer of an Arrow or Parquet file, or a stream's first message.
  std::string header;
  // The rest is filled in for Arrow files and streams only.
  Schema schema;
  std::vector<StoredDictionary> dictionaries;  // In order of offset.
  std::vector<StoredBatch> batches;
  Seal seal;
  bool compressed = false;  // Some batch is.
};

// Tells the format by content.
FileIndex IndexFile(const ByteSource& source);

// Reads all of a shard. False, at once, if the file has no checksums.
bool VerifyFile(const ByteSource& source);

// The schema in a FileIndex's `header`.
Schema ParseHeader(Format format, std::string_view header);
// The seal of a shard with checksums, from its footer or from the very message of its schema.
uint32_t SealOf(Format format, std::string_view header);

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_IPC_FILE_INDEX_H_
