#ifndef TF_ARROW_OPS_NATIVE_CONVERT_MEMORY_SINK_H_
#define TF_ARROW_OPS_NATIVE_CONVERT_MEMORY_SINK_H_

#include <algorithm>
#include <deque>
#include <string>

#include "tf_arrow_ops/native/convert/tensor_sink.h"

namespace tf_arrow {

// Keeps tensors in plain memory, for tests and fuzzers. It reads every byte that it is given.
class MemorySink final : public TensorSink {
 public:
  struct Tensor {
    Shape shape;
    std::string bytes;              // Strings are joined.
    const char* aliased = nullptr;  // Where the bytes were, if they were offered for sharing.

    template <typename T>
    std::vector<T> As() const {
      std::vector<T> values(bytes.size() / sizeof(T));
      std::copy(bytes.begin(), bytes.end(), reinterpret_cast<char*>(values.data()));
      return values;
    }
  };

  char* Allocate(const Shape& shape, int64_t bytes) override {
    tensors.push_back({shape, std::string(bytes, '\0')});
    return tensors.back().bytes.data();
  }

  void CopyStrings(const Shape& shape, Texts strings) override {
    tensors.push_back({shape, {}});
    for (const Text& text : strings) tensors.back().bytes.append(text.data(), text.size());
  }

  std::deque<Tensor> tensors;

 private:
  void Alias(const Shape& shape, const Bytes& bytes) override {
    tensors.push_back({shape, std::string(bytes.view()), bytes.data});
  }
};

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_CONVERT_MEMORY_SINK_H_
