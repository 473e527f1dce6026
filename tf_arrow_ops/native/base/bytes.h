#ifndef TF_ARROW_OPS_NATIVE_BASE_BYTES_H_
#define TF_ARROW_OPS_NATIVE_BASE_BYTES_H_

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <string_view>
#include <utility>

#include "tf_arrow_ops/native/base/allocation.h"
#include "tf_arrow_ops/native/base/error.h"

namespace tf_arrow {

// TensorFlow aliases memory only at multiples of this.
constexpr int64_t kAlignment = 64;

constexpr int64_t RoundUp(int64_t size, int64_t step) { return (size + step - 1) / step * step; }

// Keeps some memory alive.
using Owner = std::shared_ptr<const void>;

// Element `index` of an array of T that may lie at any address.
template <typename T>
T Load(const void* array, int64_t index = 0) {
  T value;
  std::memcpy(&value, static_cast<const char*>(array) + index * sizeof(T), sizeof(T));
  return value;
}

// A span of memory and its owner. Without an owner the memory is borrowed, and is never aliased.
struct Bytes {
  const char* data = nullptr;
  int64_t size = 0;
  Owner owner;

  static Bytes Borrow(std::string_view text) {
    return {text.data(), static_cast<int64_t>(text.size()), nullptr};
  }

  std::string_view view() const { return {data, static_cast<size_t>(size)}; }

  Bytes Slice(int64_t offset, int64_t length) const {
    if (offset < 0 || length < 0 || offset > size || length > size - offset) {
      Corrupt("truncated: expected ", length, " bytes at offset ", offset, ", but there are only ",
              size, " bytes");
    }
    return {data + offset, length, owner};
  }
};

// New memory at an address that is `phase` past a multiple of kAlignment, filled by `fill(char*)`.
template <typename Fill>
Bytes MakeBytes(int64_t size, int64_t phase, const Fill& fill) {
  std::shared_ptr<void> memory = Allocate(size + 2 * kAlignment);
  char* data = static_cast<char*>(memory.get());
  data += kAlignment - reinterpret_cast<uintptr_t>(data) % kAlignment + phase % kAlignment;
  fill(data);
  return {data, size, std::move(memory)};
}

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_BASE_BYTES_H_
