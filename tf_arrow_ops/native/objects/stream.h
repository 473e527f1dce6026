// An Arrow IPC stream of one uncompressed record batch, viewed in place.
//
// The dataset reader converts whole columns and has no use for unions. Objects are all unions, and
// are read one value at a time, so here offsets are checked when they are used, not up front.

#ifndef TF_ARROW_OPS_NATIVE_OBJECTS_STREAM_H_
#define TF_ARROW_OPS_NATIVE_OBJECTS_STREAM_H_

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "tf_arrow_ops/native/base/bytes.h"
#include "tf_arrow_ops/native/ipc/message.h"
#include "tf_arrow_ops/native/ipc/tensor_message.h"

namespace tf_arrow::objects {

// Bytes that may not all be there yet, as when one entry of a remote file is loaded.
struct Source {
  Bytes bytes;
  // If set, is called before a range is read, and makes it present.
  std::function<void(int64_t offset, int64_t length)> fetch;

  Bytes Read(int64_t offset, int64_t length) const;
  // The metadata and body of the message at `offset`.
  Bytes ReadMessage(int64_t offset) const;
  TensorMessage ReadTensor(int64_t offset) const;
};

struct Range {
  int64_t begin;
  int64_t size;
};

// A field and its array. Every buffer is long enough for `length`; what is in them is unchecked.
struct Array {
  std::string_view name;
  Layout layout = Layout::kNull;
  int64_t width = 0;  // Bytes of a number or of an offset.
  NumberKind number = NumberKind::kSigned;
  bool is_text = false;
  int64_t length = 0;
  std::string_view validity;  // Empty where nothing is null.
  std::string_view offsets;
  std::string_view values;          // For a union, its type codes.
  std::vector<int32_t> type_codes;  // Of a union's children.
  std::vector<Array> children;

  bool Is(Layout wanted, int64_t wanted_width) const {
    return layout == wanted && width == wanted_width;
  }

  // Throws unless `index` is one of this array's.
  int64_t Checked(int64_t index) const {
    if (index < 0 || index >= length) Corrupt("an index of ", index, " is out of range");
    return index;
  }

  // These take an index that is in range.
  template <typename T>
  T Number(int64_t index) const {
    return Load<T>(values.data(), index);
  }
  bool Bit(int64_t index) const { return BitOf(values, index); }
  bool IsNull(int64_t index) const { return !validity.empty() && !BitOf(validity, index); }
  // A list's items in children[0].
  Range Items(int64_t index) const { return Between(index, children[0].length); }
  std::string_view Text(int64_t index) const {
    const Range range = Between(index, static_cast<int64_t>(values.size()));
    return {values.data() + range.begin, static_cast<size_t>(range.size)};
  }

 private:
  static bool BitOf(std::string_view bits, int64_t index) {
    return (static_cast<uint8_t>(bits[index / 8]) >> (index % 8) & 1) != 0;
  }
  int64_t Offset(int64_t index) const {
    return width == 4 ? Load<int32_t>(offsets.data(), index) : Load<int64_t>(offsets.data(), index);
  }
  Range Between(int64_t index, int64_t extent) const {
    const int64_t begin = Offset(index);
    const int64_t end = Offset(index + 1);
    if (begin < 0 || end < begin || end > extent) {
      Corrupt("the offsets ", begin, " and ", end, " are out of order or range");
    }
    return {begin, end - begin};
  }
};

// The value of a key in the metadata of the schema at `offset`; empty if there is none.
std::string_view SchemaMetadata(const Source& source, int64_t offset, std::string_view key);

struct Stream {
  std::vector<Array> columns;
  int64_t end = 0;  // The offset that follows the end-of-stream marker.
};

Stream ReadStream(const Source& source, int64_t offset);

// Throws if any batch of a stream, whatever its schema, would have to be decompressed.
void CheckUncompressed(const Bytes& stream);

struct StreamLayout {
  std::string head;                       // The schema, and the batch's metadata.
  std::vector<std::string_view> buffers;  // The body: each one is padded to 8 bytes.
};

// Borrows the buffers of `columns`, in which only arrays of the null type have nulls.
StreamLayout LayOutStream(const std::vector<Array>& columns, std::string_view metadata_key,
                          std::string_view metadata_value);

}  // namespace tf_arrow::objects

#endif  // TF_ARROW_OPS_NATIVE_OBJECTS_STREAM_H_
