#include "tf_arrow_ops/native/ipc/row_slice.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <utility>

#include "tf_arrow_ops/native/base/limits.h"
#include "tf_arrow_ops/native/ipc/array_access.h"
#include "tf_arrow_ops/native/ipc/batch_layout.h"

namespace tf_arrow {
namespace {

// The elements [start, start + count) of an array, or those bytes of a buffer.
struct Span {
  int64_t start;
  int64_t count;

  Span Times(int64_t width) const { return {Multiply(start, width), Multiply(count, width)}; }
};

// Writes offsets that start at zero, and returns the span of values behind them.
template <typename Offset>
Span Rebase(const Bytes& offsets, int64_t count, char* out) {
  const auto first = Load<Offset>(offsets.data);
  Offset last = 0;
  for (int64_t i = 0; i <= count; ++i) {
    const auto offset = Load<Offset>(offsets.data, i);
    if (offset < last) Corrupt("its offsets are negative or go backwards");
    last = offset;
    const Offset rebased = offset - first;
    std::memcpy(out + i * sizeof(Offset), &rebased, sizeof(Offset));
  }
  return {first, last - first};
}

class SliceDecoder {
 public:
  SliceDecoder(const StoredMessage& stored, const Schema& schema)
      : stored_(stored), schema_(schema), layout_(stored, schema) {}

  std::shared_ptr<const DecodedBatch> Decode(const ByteSource& source,
                                             const std::vector<size_t>& chosen, Span rows,
                                             Dictionaries& dictionaries) {
    result_->rows = rows.count;
    for (const size_t position : chosen) {
      result_->columns.push_back(Add(schema_[position], layout_.StartOf(position), rows));
    }
    while (!wanted_.empty()) {
      std::vector<Bytes> read = stored_.Read(source, std::exchange(wanted_, {}));
      const std::vector<Receiver> receivers = std::exchange(receivers_, {});
      for (size_t i = 0; i < read.size(); ++i) receivers[i](std::move(read[i]));
    }
    result_->decoded_bytes = result_->stored_bytes;
    for (const auto& [field, array] : coded_) {
      if (array->null_count == array->length) continue;
      dictionaries.Attach(source, *field, stored_.block().offset, *array, *result_);
    }
    return result_;
  }

 private:
  using Node = DecodedBatch::Node;
  using Receiver = std::function<void(Bytes)>;

  void Want(int64_t buffer, Span bytes, Receiver receiver) {
    const Range whole = layout_.BufferRange(buffer);
    if (bytes.count > whole.length - bytes.start) {
      Corrupt("expected ", bytes.count, " bytes at ", bytes.start, " in a buffer of ",
              whole.length);
    }
    result_->stored_bytes += bytes.count;
    if (result_->stored_bytes > stored_.block().body_bytes)
      Corrupt("the buffers of a batch overlap");
    wanted_.push_back({whole.offset + bytes.start, bytes.count});
    receivers_.push_back(std::move(receiver));
  }

  const char* Keep(Bytes bytes) { return result_->buffers.emplace_back(std::move(bytes)).data; }

  void WantBytes(int64_t buffer, Span bytes, const void*& out) {
    Want(buffer, bytes, [this, &out](Bytes read) { out = Keep(std::move(read)); });
  }

  // Moves the bits to the start of their buffer. Counts the zeros, if `zeros` is given.
  void WantBits(int64_t buffer, Span bits, const void*& out, int64_t* zeros) {
    const int64_t lead = bits.start % 8;
    Want(buffer, {bits.start / 8, (lead + bits.count + 7) / 8}, [=, &out](const Bytes& read) {
      out = Keep(MakeBytes(read.size, 0, [&](char* moved) {
        for (int64_t i = 0; i < read.size; ++i) {
          const int next = i + 1 < read.size ? Load<uint8_t>(read.data, i + 1) : 0;
          moved[i] = static_cast<char>((next << 8 | Load<uint8_t>(read.data, i)) >> lead);
        }
      }));
      for (int64_t i = 0; zeros != nullptr && i < bits.count; ++i) *zeros += BitAt(out, i) ? 0 : 1;
    });
  }

  void WantOffsets(int64_t buffer, int64_t width, Span span, const void*& out,
                   const std::function<void(Span)>& want_values) {
    if (span.count == 0) return want_values({0, 0});
    Want(buffer, Span{span.start, span.count + 1}.Times(width), [=, &out](const Bytes& read) {
      Span values{};
      out = Keep(MakeBytes(read.size, 0, [&](char* rebased) {
        values = width == 4 ? Rebase<int32_t>(read, span.count, rebased)
                            : Rebase<int64_t>(read, span.count, rebased);
      }));
      want_values(values);
    });
  }

  ArrowArray* Add(const Field& field, Place place, Span span) {
    const auto [length, null_count] = layout_.Node(place.node);
    if (length < 0 || length > kMaxLength || span.count > length - span.start) {
      Corrupt("expected ", span.count, " values at ", span.start, " in ", Quoted(field.name),
              ", which has ", length);
    }
    const int64_t first = place.buffer;
    Node& node = result_->nodes.emplace_back();
    node.buffers.resize(layout_.Enter(field, place));
    node.children.resize(InlineChildren(field));
    ArrowArray& array = node.array;
    array.length = span.count;
    array.buffers = node.buffers.data();
    array.n_buffers = static_cast<int64_t>(node.buffers.size());
    array.children = node.children.data();
    array.n_children = static_cast<int64_t>(node.children.size());
    if (null_count != 0 && span.count > 0)
      WantBits(first, span, node.buffers[0], &array.null_count);

    switch (field.layout) {
      case Layout::kBool:
        if (span.count > 0) WantBits(first + 1, span, node.buffers[1], nullptr);
        break;
      case Layout::kBytes:
        WantOffsets(first + 1, field.width, span, node.buffers[1], [this, first, &node](Span text) {
          WantBytes(first + 2, text, node.buffers[2]);
        });
        break;
      case Layout::kList:
        WantOffsets(first + 1, field.width, span, node.buffers[1],
                    [this, place, &field, &node](Span values) {
                      node.children[0] = Add(field.children[0], place, values);
                    });
        break;
      case Layout::kFixedList:
        node.children[0] = Add(field.children[0], place, span.Times(field.width));
        break;
      case Layout::kStruct:
        for (size_t i = 0; i < field.children.size(); ++i) {
          node.children[i] = Add(field.children[i], place, span);
          layout_.Skip(field.children[i], place);
        }
        break;
      case Layout::kDictionary:
        coded_.emplace_back(&field, &array);
        [[fallthrough]];
      default:
        WantBytes(first + 1, span.Times(field.width), node.buffers[1]);
    }
    return &array;
  }

  const StoredMessage& stored_;
  const Schema& schema_;
  const BatchLayout layout_;
  const std::shared_ptr<DecodedBatch> result_ = std::make_shared<DecodedBatch>();
  std::vector<Range> wanted_;
  std::vector<Receiver> receivers_;
  std::vector<std::pair<const Field*, ArrowArray*>> coded_;
};

}  // namespace

bool CanSlice(const Field& column) {
  switch (column.layout) {
    case Layout::kBool:
    case Layout::kNumber:
    case Layout::kDecimal:
    case Layout::kFixedBytes:
    case Layout::kBytes:
    case Layout::kDictionary:
      return true;
    case Layout::kList:
    case Layout::kFixedList:
    case Layout::kStruct:
      return std::all_of(column.children.begin(), column.children.end(), CanSlice);
    default:
      return false;
  }
}

std::shared_ptr<const DecodedBatch> DecodeRows(const ByteSource& source, const StoredMessage& batch,
                                               const Schema& schema,
                                               const std::vector<size_t>& chosen, int64_t start,
                                               int64_t count, Dictionaries& dictionaries) {
  return SliceDecoder(batch, schema).Decode(source, chosen, {start, count}, dictionaries);
}

}  // namespace tf_arrow
