// Parses any bytes as a Tensor message, copies it, and checks that its layout can be written back.

#include <cstddef>
#include <cstdint>
#include <string>

#include "tf_arrow_ops/native/ipc/tensor_message.h"

namespace tf_arrow {

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  TensorMessage tensor;
  const Status outcome = Caught([&] {
    tensor = ParseTensorMessage(Bytes::Borrow({reinterpret_cast<const char*>(data), size}));
  });
  if (outcome.code() == Code::kInternal) __builtin_trap();
  // Strides of zero may honestly ask for 512 MiB, which would only slow the search.
  if (!outcome.ok() || tensor.layout.DenseBytes() > (1 << 20)) return 0;

  TensorLayout dense = tensor.layout;
  dense.strides.clear();
  std::string message = TensorMetadata(dense);
  const size_t metadata_bytes = message.size();
  message.resize(metadata_bytes + dense.DenseBytes());
  tensor.CopyRowMajor(message.data() + metadata_bytes);
  if (ParseTensorMessage(Bytes::Borrow(message)).layout.shape != dense.shape) __builtin_trap();
  return 0;
}

}  // namespace tf_arrow
