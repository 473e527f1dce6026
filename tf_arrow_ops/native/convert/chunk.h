#ifndef TF_ARROW_OPS_NATIVE_CONVERT_CHUNK_H_
#define TF_ARROW_OPS_NATIVE_CONVERT_CHUNK_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "nanoarrow/nanoarrow.h"
#include "tf_arrow_ops/native/base/bytes.h"
#include "tf_arrow_ops/native/ipc/schema.h"

namespace tf_arrow {

// A stored batch as valid C Data Interface arrays, whoever produced them. Always held by a
// shared_ptr, because a tensor that aliases one of the arrays keeps the chunk alive.
struct Chunk : std::enable_shared_from_this<Chunk> {
  struct Column {
    const Field* field = nullptr;
    const ArrowArray* array = nullptr;  // Null if every row is null.
    bool is_constant = false;           // The array's one element stands for every row.
  };

  std::string origin;           // Names the file in errors.
  std::vector<Column> columns;  // In the converter's order.
  int64_t first_row = 0;        // Which row of its stored batch it starts with.
  int64_t stored_bytes = 0;
  int64_t decoded_bytes = 0;
  Owner memory;
  Bytes packed;  // If it has an owner, the scalar columns are here: see packed_rows.h.
};

struct Rows {
  const Chunk* chunk = nullptr;
  int64_t start = 0;
  int64_t count = 0;
};

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_CONVERT_CHUNK_H_
