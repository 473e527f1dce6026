// The ops' attributes are stored in graphs, so they have versions. A marked attribute is a record
// of common/value.h whose first field is "version". Those of 0.1.0 have no mark, and count as 1.

#ifndef TF_ARROW_OPS_NATIVE_BASE_ATTRIBUTE_H_
#define TF_ARROW_OPS_NATIVE_BASE_ATTRIBUTE_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "common/value.h"
#include "tf_arrow_ops/native/base/bytes.h"

namespace tf_arrow {

using tf_ingest::Value;

// Nothing if the attribute is unmarked. Refuses a version after `newest`.
inline std::optional<Value> ReadMarked(std::string_view attribute, int64_t newest) {
  constexpr std::string_view kFirstName("\7\0\0\0\0\0\0\0version", 15);
  constexpr size_t kAfterCount = 9;
  if (attribute.size() < kAfterCount || attribute[0] != 'r' ||
      attribute.substr(kAfterCount, kFirstName.size()) != kFirstName) {
    return std::nullopt;
  }
  Value record = Value::Decode(attribute);
  if (const int64_t version = record["version"].integer(2); version > newest) {
    Fail(Code::kInvalidArgument,
         "the graph was made by a later tf-ingest: an attribute has version ", version,
         ", and this release reads up to ", newest, "; upgrade tf-ingest");
  }
  return record;
}

// Reads little-endian int64s, and strings and lists that start with their length: the whole of an
// unmarked attribute, or an array that a marked one holds as bytes.
class UnmarkedReader {
 public:
  explicit UnmarkedReader(std::string_view bytes) : rest_(Bytes::Borrow(bytes)) {}

  bool empty() const { return rest_.size == 0; }
  int64_t Integer() { return Load<int64_t>(Take(sizeof(int64_t)).data()); }
  // A graph can come from anywhere, so its attributes are checked like any other input.
  int64_t Integer(int64_t least, int64_t most) {
    const int64_t value = Integer();
    if (value < least || value > most) {
      Fail(Code::kInvalidArgument, "the op's attribute holds ", value, ", not ", least, " to ",
           most, ": was the graph made by another version of tf_arrow_ops?");
    }
    return value;
  }
  bool Flag() { return Integer(0, 1) == 1; }
  int64_t Count() { return Integer(0, rest_.size / 8); }
  std::string_view Integers(int64_t count) { return Take(count * 8); }
  std::string_view String() { return Take(Integer()); }

 private:
  std::string_view Take(int64_t size) {
    const std::string_view taken = rest_.Slice(0, size).view();
    rest_ = rest_.Slice(size, rest_.size - size);
    return taken;
  }

  Bytes rest_;
};

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_BASE_ATTRIBUTE_H_
