#ifndef TF_ARROW_OPS_NATIVE_CONVERT_TENSOR_SINK_H_
#define TF_ARROW_OPS_NATIVE_CONVERT_TENSOR_SINK_H_

#include <cstdint>
#include <cstring>
#include <vector>

#include "tf_arrow_ops/native/base/bytes.h"
#include "tf_arrow_ops/native/convert/text.h"

namespace tf_arrow {

using Shape = std::vector<int64_t>;

// Receives tensors one after another: each call makes the next one.
class TensorSink {
 public:
  virtual ~TensorSink() = default;

  // Memory to fill in, aligned for any type.
  virtual char* Allocate(const Shape& shape, int64_t bytes) = 0;
  virtual void CopyStrings(const Shape& shape, Texts strings) = 0;

  // Shares `bytes` where that is possible and worthwhile, and else copies them.
  void AliasOrCopy(const Shape& shape, const Bytes& bytes) {
    // A label or an id is often kept, and should not keep a whole batch of images with it.
    constexpr int64_t kLeastAliased = 1024;
    if (bytes.owner && bytes.size >= kLeastAliased &&
        reinterpret_cast<uintptr_t>(bytes.data) % kAlignment == 0) {
      return Alias(shape, bytes);
    }
    char* copy = Allocate(shape, bytes.size);
    if (bytes.size > 0) std::memcpy(copy, bytes.data, bytes.size);
  }

 protected:
  // `bytes` are 64-byte-aligned and owned.
  virtual void Alias(const Shape& shape, const Bytes& bytes) = 0;
};

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_CONVERT_TENSOR_SINK_H_
