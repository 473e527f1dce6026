#include "tf_arrow_ops/native/objects/element_type.h"

#include <algorithm>
#include <cmath>

#include "tf_arrow_ops/native/base/bytes.h"
#include "tf_arrow_ops/native/ipc/schema.h"

namespace tf_arrow::objects {
namespace {

constexpr ElementType kTypes[] = {
    {"bool", 'b', 1},     {"int8", 'i', 1},      {"int16", 'i', 2},       {"int32", 'i', 4},
    {"int64", 'i', 8},    {"uint8", 'u', 1},     {"uint16", 'u', 2},      {"uint32", 'u', 4},
    {"uint64", 'u', 8},   {"float16", 'f', 2},   {"float32", 'f', 4},     {"float64", 'f', 8},
    {"bfloat16", 'B', 2}, {"complex64", 'c', 8}, {"complex128", 'c', 16}, {"string", 'S', 0},
};

char FamilyOf(std::string_view dtype) {
  if (dtype == "bfloat16") return 'B';
  if (dtype.size() < 2 || std::string_view("<>|").find(dtype[0]) == std::string_view::npos)
    return 0;
  switch (dtype[1]) {
    case 'q':
    case 'm':
    case 'M':
      return 'i';
    case 'Q':
      return 'u';
    case 'U':
      return 'S';
    default:
      return dtype[1];
  }
}

template <typename T>
bool Append(T value, std::string& elements) {
  elements.append(reinterpret_cast<const char*>(&value), sizeof(T));
  return true;
}

void AppendUtf8(uint32_t point, std::string& text) {
  if (point > 0x10FFFF) Corrupt("a string holds an invalid character");
  const int tail = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
  constexpr uint8_t kLeads[] = {0, 0xC0, 0xE0, 0xF0};
  text += static_cast<char>(kLeads[tail] | point >> (6 * tail));
  for (int i = tail - 1; i >= 0; --i) text += static_cast<char>(0x80 | (point >> (6 * i) & 0x3F));
}

}  // namespace

bool ElementType::Matches(std::string_view dtype, int64_t item_bytes) const {
  return FamilyOf(dtype) == family && (is_string() || item_bytes == bytes);
}

bool ElementType::AppendInteger(int64_t value, std::string& elements) const {
  if (family != 'i' && family != 'u') {
    const double rounded = bytes == 4 ? static_cast<float>(value) : static_cast<double>(value);
    // A long double holds every int64.
    return rounded == static_cast<long double>(value) && AppendReal(rounded, elements);
  }
  const int64_t above = value >> std::min<int64_t>(63, 8 * bytes - (family == 'i' ? 1 : 0));
  if (above != 0 && (family == 'u' || above != -1)) return false;
  elements.append(reinterpret_cast<const char*>(&value), bytes);  // Little-endian.
  return true;
}

bool ElementType::AppendReal(double value, std::string& elements) const {
  if (family != 'f' || bytes < 4) return false;
  if (bytes == 8) return Append(value, elements);
  const auto rounded = static_cast<float>(value);
  return std::isinf(rounded) == std::isinf(value) && Append(rounded, elements);
}

void ElementType::Normalize(std::string_view dtype, char* elements, int64_t size) const {
  if (family == 'b') {
    std::transform(elements, elements + size, elements, [](char byte) { return byte != 0; });
  } else if (dtype[0] == '>') {
    const int64_t word = family == 'c' ? bytes / 2 : bytes;
    for (char* at = elements; at < elements + size; at += word) std::reverse(at, at + word);
  }
}

const ElementType& FindElementType(std::string_view name) {
  for (const ElementType& type : kTypes) {
    if (type.name == name) return type;
  }
  Fail(Code::kUnimplemented, "decode_object cannot make a tensor of ", Quoted(name));
}

std::string DescribeDtype(std::string_view dtype, int64_t item_bytes) {
  for (const ElementType& type : kTypes) {
    if (type.Matches(dtype, item_bytes)) return Join(type.name);
  }
  return Quoted(dtype);
}

std::string FixedText(std::string_view dtype, std::string_view item) {
  std::string text;
  if (dtype[1] == 'U') {
    for (size_t i = 0; i < item.size() / 4; ++i) {
      const auto point = Load<uint32_t>(item.data(), static_cast<int64_t>(i));
      AppendUtf8(dtype[0] == '>' ? __builtin_bswap32(point) : point, text);
    }
  } else {
    text = item;
  }
  text.resize(text.find_last_not_of('\0') + 1);
  return text;
}

}  // namespace tf_arrow::objects
