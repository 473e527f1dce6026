// Writes resolved runs of values as one tensor. `fill` is the value for nulls, as it is stored in
// that tensor.

#ifndef TF_ARROW_OPS_NATIVE_CONVERT_LEAVES_H_
#define TF_ARROW_OPS_NATIVE_CONVERT_LEAVES_H_

#include <string_view>

#include "tf_arrow_ops/native/convert/runs.h"
#include "tf_arrow_ops/native/convert/tensor_sink.h"

namespace tf_arrow {

// Bytes of one element of the tensor that a leaf becomes; 0 for strings.
int64_t ElementBytes(const Field& leaf);

bool AreInline(Texts strings);
void SpendOnText(Texts strings, Allowance& allowance);

void WriteLeaf(const Field& leaf, const Runs& runs, std::string_view fill, const Shape& shape,
               Allowance& allowance, TensorSink& sink);

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_CONVERT_LEAVES_H_
