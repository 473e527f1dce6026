// The one encoding of what crosses between Python and C++, in calls and in the ops' attributes.
// Python's half is tf_ingest/_values.py. Graphs store these bytes, so the tags never change.
//
// A value is a tag of one byte, and then:
//   'n' null   nothing            't' text    a count, and that many bytes of UTF-8
//   'i' int64  8 bytes            'b' bytes   a count, and that many bytes
//   'f' double 8 bytes            'l' list    a count, and that many values
//   'r' record a count, and that many names (a count and bytes), each followed by its value
// Counts are int64, and all numbers are little-endian.

#ifndef COMMON_VALUE_H_
#define COMMON_VALUE_H_

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace tf_ingest {

// Asking for a field that is not there, or for another kind of value, throws an Error.
class Value {
 public:
  using List = std::vector<Value>;
  using Fields = std::vector<std::pair<std::string, Value>>;

  Value() = default;
  template <typename T, std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>, int> = 0>
  Value(T integer) : kind_(Kind::kInteger), integer_(static_cast<int64_t>(integer)) {}
  Value(double number) : kind_(Kind::kNumber), number_(number) {}
  Value(std::string text) : kind_(Kind::kText), string_(std::move(text)) {}
  Value(std::string_view text) : Value(std::string(text)) {}
  Value(const char* text) : Value(std::string(text)) {}
  Value(List items) : kind_(Kind::kList), items_(std::move(items)) {}
  // Python gets `bytes` for this, and `str` for text.
  static Value Bytes(std::string bytes);
  // As in Value::Record({{"size", size}, {"etag", etag}}).
  static Value Record(Fields fields);
  // A handle, or memory that the other side fills.
  static Value Address(const void* address) { return reinterpret_cast<intptr_t>(address); }

  Value(const Value&);
  Value(Value&&) noexcept;
  Value& operator=(const Value&);
  Value& operator=(Value&&) noexcept;
  ~Value();

  bool is_null() const { return kind_ == Kind::kNull; }
  int64_t integer(int64_t least = std::numeric_limits<int64_t>::min(),
                  int64_t most = std::numeric_limits<int64_t>::max()) const;
  bool flag() const { return integer(0, 1) == 1; }
  double number() const;              // Of an integer too.
  const std::string& string() const;  // Text or bytes.
  const List& list() const;
  template <typename T>
  T* address() const {
    return reinterpret_cast<T*>(integer());
  }
  const Value& operator[](std::string_view name) const;
  // Null if this record has no such field.
  const Value* Find(std::string_view name) const;

  bool operator==(const Value& other) const;

  std::string Encode() const;
  // The bytes may come from anywhere. Throws an Error unless they are exactly one value.
  static Value Decode(std::string_view bytes);

 private:
  enum class Kind : char {
    kNull = 'n',
    kInteger = 'i',
    kNumber = 'f',
    kText = 't',
    kBytes = 'b',
    kList = 'l',
    kRecord = 'r',
  };

  void Expect(Kind kind) const;
  void AppendTo(std::string& out) const;
  static Value Take(std::string_view& rest, int depth);

  Kind kind_ = Kind::kNull;
  int64_t integer_ = 0;
  double number_ = 0;
  std::string string_;
  List items_;                      // Of a list or a record.
  std::vector<std::string> names_;  // Of a record's items.
};

}  // namespace tf_ingest

#endif  // COMMON_VALUE_H_
