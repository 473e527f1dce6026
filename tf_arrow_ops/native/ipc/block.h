// Where the messages of an Arrow file lie.

#ifndef TF_ARROW_OPS_NATIVE_IPC_BLOCK_H_
#define TF_ARROW_OPS_NATIVE_IPC_BLOCK_H_

#include <cstdint>
#include <string_view>

#include "tf_arrow_ops/native/base/byte_source.h"

namespace tf_arrow {

constexpr std::string_view kArrowMagic = "ARROW1";

struct Block {
  int64_t offset = 0;
  int64_t metadata_bytes = 0;
  int64_t body_bytes = 0;

  Range metadata() const { return {offset, metadata_bytes}; }
  Range whole() const { return {offset, metadata_bytes + body_bytes}; }
};

struct StoredBatch {
  Block block;
  int64_t rows = 0;
};

struct StoredDictionary {
  Block block;
  int64_t id = 0;
  bool is_delta = false;
};

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_IPC_BLOCK_H_
