// The one path from Arrow arrays to tensors.
//
// A column becomes flat tensors, in pre-order: a list gives int64 row splits and then its values,
// a struct gives its members, a variable-shape tensor gives row splits for each axis and then its
// values, and a fixed-size list adds a dimension to what it holds. Python puts them together.

#ifndef TF_ARROW_OPS_NATIVE_CONVERT_CONVERTER_H_
#define TF_ARROW_OPS_NATIVE_CONVERT_CONVERTER_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "tf_arrow_ops/native/convert/chunk.h"
#include "tf_arrow_ops/native/convert/packed_rows.h"
#include "tf_arrow_ops/native/convert/tensor_sink.h"

namespace tf_arrow {

// What a null means in one of the flat tensors.
struct NullRule {
  bool is_filled = false;
  // If filled, the element's bytes, and a null list is empty. If not, the error's text.
  std::string text;
};

class Converter {
 public:
  static constexpr size_t kAbsent = -1;

  // One rule for each flat tensor.
  Converter(Schema columns, std::vector<NullRule> rules);
  static Converter Read(std::string_view attribute);

  const Schema& columns() const { return columns_; }

  // The position in `schema` of each column, or kAbsent if it is missing or of type null. Throws if
  // one is there twice, or with a type that gives other tensors. Chunks must hold fields that
  // passed this check.
  std::vector<size_t> Locate(const Schema& schema) const;

  // What a packed row takes, or 0 if there are too few scalar columns for packing to pay.
  int64_t packed_row_bytes() const { return layout_.cells.size() < 4 ? 0 : layout_.row_bytes; }
  // Readies a chunk of so many rows for a shuffle, and frees what it then does not need.
  void Pack(Chunk& chunk, int64_t rows) const;

  // The chunks are all packed, or none is. Thread-safe.
  void Convert(const std::vector<Rows>& rows, TensorSink& sink) const;

 private:
  void WriteColumn(size_t column, const std::vector<Rows>& rows, Allowance& allowance,
                   TensorSink& sink) const;

  Schema columns_;
  std::vector<NullRule> rules_;
  std::vector<size_t> first_rules_;  // Of each column.
  RowLayout layout_;
};

// The leaf behind each flat tensor of `columns`; null for row splits. Throws for a type that has
// no tensors.
std::vector<const Field*> FlatTensors(const Schema& columns);

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_CONVERT_CONVERTER_H_
