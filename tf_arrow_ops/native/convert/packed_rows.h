// A shuffled row of many narrow columns would miss the cache once for each of them. So a chunk's
// scalar columns are first converted and laid out row by row, and a row then takes a few lines.
// Both turns go through blocks that fit the cache.

#ifndef TF_ARROW_OPS_NATIVE_CONVERT_PACKED_ROWS_H_
#define TF_ARROW_OPS_NATIVE_CONVERT_PACKED_ROWS_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tf_arrow_ops/native/base/limits.h"
#include "tf_arrow_ops/native/convert/chunk.h"
#include "tf_arrow_ops/native/convert/tensor_sink.h"

namespace tf_arrow {

// Where each scalar column lies in a packed row.
struct RowLayout {
  struct Cell {
    int64_t offset;
    int64_t bytes;
    bool is_string;
  };

  // `element_bytes` is 0 for strings.
  void Add(int64_t element_bytes);

  std::vector<Cell> cells;
  int64_t row_bytes = 0;
};

// Takes a tensor for each cell, for some rows at a time, and packs them.
class RowPacker final : public TensorSink {
 public:
  // So many packed rows, and their columns, stay in a core's own cache.
  static constexpr int64_t kRowsAtOnce = 1024;

  explicit RowPacker(const RowLayout& layout);

  char* Allocate(const Shape& shape, int64_t bytes) override;
  void CopyStrings(const Shape& shape, Texts strings) override;

  // Writes the rows of the tensors that it took since the last call. `out` is aligned.
  void Flush(int64_t rows, char* out);
  // Whether any cell points to a string that was too long for it.
  bool points_outside() const { return points_outside_; }

 private:
  void Alias(const Shape& shape, const Bytes& bytes) override;

  const RowLayout& layout_;
  std::vector<char> scratch_;
  std::vector<char> block_;
  std::vector<const char*> columns_;
  bool points_outside_ = false;
};

// Some rows of packed chunks, as columns again.
class UnpackedRows {
 public:
  UnpackedRows(const RowLayout& layout, const std::vector<Rows>& rows, Allowance& allowance);
  void Write(size_t cell, TensorSink& sink);

 private:
  const RowLayout& layout_;
  Allowance& allowance_;
  int64_t count_ = 0;
  Bytes columns_;
};

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_CONVERT_PACKED_ROWS_H_
