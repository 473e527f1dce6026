// Just enough of FlatBuffers for Arrow's metadata. Every read is checked against the buffer, so
// there is no separate verifier to fall out of step. fields.h names the fields.

#ifndef TF_ARROW_OPS_NATIVE_IPC_FLATBUFFER_H_
#define TF_ARROW_OPS_NATIVE_IPC_FLATBUFFER_H_

#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <string>
#include <string_view>

#include "tf_arrow_ops/native/base/bytes.h"

namespace tf_arrow {

class Table;

// A table's fields, by their id in the schema and what they hold.
template <typename T>
struct ScalarField {
  using Type = T;
  int id;
  T absent = {};
};
struct StructField {
  int id;
  int64_t bytes;
};
struct TableField {
  int id;
};
struct VectorField {
  int id;
  int64_t item_bytes = sizeof(uint32_t);  // That of a reference to a table.
};
struct StringField {
  int id;
};

// A vector of scalars, structs or tables. An absent vector is empty.
class Vector {
 public:
  Vector() = default;
  Vector(std::string_view buffer, int64_t position, int64_t item_bytes);

  int64_t size() const { return size_; }
  std::string_view bytes() const { return buffer_.substr(start_, size_ * item_bytes_); }

  // A scalar, or a struct of fields.h.
  template <typename T>
  T At(int64_t index) const {
    return Load<T>(buffer_.data() + ItemPosition(index));
  }
  Table TableAt(int64_t index) const;

 private:
  int64_t ItemPosition(int64_t index) const;

  std::string_view buffer_;
  int64_t start_ = 0;
  int64_t size_ = 0;
  int64_t item_bytes_ = 0;
};

// Borrows the buffer. An absent table has only absent fields.
class Table {
 public:
  Table() = default;
  Table(std::string_view buffer, int64_t position);
  static Table Root(std::string_view buffer);

  bool present() const { return !buffer_.empty(); }
  int64_t buffer_size() const { return static_cast<int64_t>(buffer_.size()); }

  // Where the table starts in its buffer.
  int64_t position() const { return position_; }

  template <typename T>
  T operator[](ScalarField<T> field) const {
    const int64_t position = FieldPosition(field.id, sizeof(T));
    return position == 0 ? field.absent : Load<T>(buffer_.data() + position);
  }
  std::string_view operator[](StructField field) const;  // Empty if it is absent.
  Table operator[](TableField field) const;
  Vector operator[](VectorField field) const;
  std::string_view operator[](StringField field) const {
    return (*this)[VectorField{field.id, 1}].bytes();
  }

 private:
  int64_t FieldPosition(int id, int64_t bytes) const;  // 0 if absent.

  std::string_view buffer_;
  int64_t position_ = 0;
  int64_t vtable_ = 0;
  int64_t vtable_bytes_ = 0;
};

// Writes parents before children. A Link is a reference that waits for its target: each Add call
// takes the one that it satisfies, and kRoot is the first.
class FlatBuilder {
 public:
  using Link = int64_t;
  static constexpr Link kRoot = 0;

  // A table's field: a scalar or struct, or a reference whose Link is stored through `link`.
  struct Slot {
    template <typename T>
    static Slot Value(ScalarField<T> field, typename ScalarField<T>::Type value) {
      return Struct({field.id, sizeof(T)}, &value);
    }
    static Slot Struct(StructField field, const void* value) {
      return {field.id, std::string(static_cast<const char*>(value), field.bytes), nullptr};
    }
    template <typename Field>
    static Slot Reference(Field field, Link* link) {
      return {field.id, std::string(4, '\0'), link};
    }

    int id;
    std::string bytes;
    Link* link;
  };

  void AddTable(Link from, std::initializer_list<Slot> slots);
  void AddVector(Link from, const void* items, int64_t count, int64_t item_bytes);
  void AddString(Link from, std::string_view text);
  // A table that lies at `position` in another buffer. References are relative, so all of that
  // buffer is copied as it is.
  void AddForeignTable(Link from, std::string_view buffer, int64_t position);
  // A vector of tables. The Link of item i is the result plus 4 * i.
  Link AddTables(Link from, int64_t count);

  const std::string& bytes() const { return bytes_; }

 private:
  int64_t size() const { return static_cast<int64_t>(bytes_.size()); }
  void PadUntil(int64_t step, int64_t remainder);
  void BeginVector(Link from, int64_t count);
  template <typename T>
  void Store(int64_t position, int64_t value) {
    const auto narrow = static_cast<T>(value);
    std::memcpy(&bytes_[position], &narrow, sizeof(T));
  }

  std::string bytes_ = std::string(4, '\0');
};

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_IPC_FLATBUFFER_H_
