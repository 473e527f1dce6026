#ifndef TF_ARROW_OPS_NATIVE_CONVERT_TEXT_H_
#define TF_ARROW_OPS_NATIVE_CONVERT_TEXT_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "tf_arrow_ops/native/base/bytes.h"

namespace tf_arrow {

// One string on its way to a tensor: the text itself if it is short, or else its address. A short
// one has the bytes of Arrow's view of it, so ids and words pass from a file through a shuffle to
// the tensor by copies of a fixed size.
class [[gnu::packed, gnu::may_alias]] Text {
 public:
  static constexpr uint32_t kInlineBytes = 12;

  Text() = default;
  explicit Text(std::string_view text) : head_(static_cast<uint32_t>(text.size())), rest_{} {
    if (text.size() <= kInlineBytes) {
      CopyFew(text.data(), text.size(), rest_);
      return;
    }
    const char* const address = text.data();
    const uint32_t low = head_;
    std::memcpy(rest_, &low, sizeof(low));
    std::memcpy(rest_ + sizeof(head_), static_cast<const void*>(&address), sizeof(address));
    head_ = kLong + static_cast<uint32_t>(text.size() >> 32);
  }

  bool is_inline() const { return head_ <= kInlineBytes; }
  size_t size() const {
    return is_inline() ? head_ : size_t{head_ - kLong} << 32 | Load<uint32_t>(rest_);
  }
  // Of a short one, all kInlineBytes can be read.
  const char* data() const {
    return is_inline() ? rest_ : Load<const char*>(rest_ + sizeof(head_));
  }

 private:
  static constexpr uint32_t kLong = kInlineBytes + 1;

  // A call of memcpy costs more than the copy.
  static void CopyFew(const char* from, size_t size, char* to) {
    if (size >= 8) {
      std::memcpy(to, from, 8);
      std::memcpy(to + size - 8, from + size - 8, 8);
    } else if (size >= 4) {
      std::memcpy(to, from, 4);
      std::memcpy(to + size - 4, from + size - 4, 4);
    } else if (size > 0) {
      to[0] = from[0];
      to[size / 2] = from[size / 2];
      to[size - 1] = from[size - 1];
    }
  }

  uint32_t head_;  // The size. Or kLong plus its high half, and `rest_` starts with the low half.
  char rest_[kInlineBytes];
};

// Texts that follow each other, at any address.
struct Texts {
  const void* data = nullptr;
  int64_t count = 0;

  const Text* begin() const { return static_cast<const Text*>(data); }
  const Text* end() const { return begin() + count; }
};

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_CONVERT_TEXT_H_
