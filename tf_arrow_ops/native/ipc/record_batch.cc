#include "tf_arrow_ops/native/ipc/record_batch.h"

#include <algorithm>
#include <iterator>

#include "tf_arrow_ops/native/base/limits.h"
#include "tf_arrow_ops/native/ipc/batch_layout.h"
#include "tf_arrow_ops/native/ipc/decompress.h"
#include "tf_arrow_ops/native/ipc/validate.h"

namespace tf_arrow {
namespace {

class BatchDecoder {
 public:
  BatchDecoder(const StoredMessage& stored, const Schema& schema, Dictionaries& dictionaries,
               int64_t batch_offset)
      : stored_(stored),
        schema_(schema),
        layout_(stored, schema),
        dictionaries_(dictionaries),
        batch_offset_(batch_offset) {}

  std::shared_ptr<const DecodedBatch> Decode(const ByteSource& source,
                                             const std::vector<size_t>& chosen) {
    std::vector<Range> ranges;
    for (const size_t position : chosen) {
      const int64_t end = layout_.StartOf(position + 1).buffer;
      for (int64_t i = layout_.StartOf(position).buffer; i < end; ++i) {
        ranges.push_back(layout_.BufferRange(i));
      }
    }
    FetchBuffers(source, ranges);

    result_->rows = stored_.batch()[fb::record_batch::kLength];
    for (const size_t position : chosen) {
      try {
        Place place = layout_.StartOf(position);
        ArrowArray* column = Build(source, schema_[position], place);
        if (column->length != result_->rows) {
          Corrupt("expected ", result_->rows, " rows, found ", column->length);
        }
        result_->columns.push_back(column);
      } catch (const Error& error) {
        Fail(error.code(), "column '", schema_[position].name, "': ", error.what());
      }
    }
    return result_;
  }

 private:
  void FetchBuffers(const ByteSource& source, const std::vector<Range>& ranges) {
    for (const Range& range : ranges) {
      result_->stored_bytes += range.length;
      // Counted twice, the same bytes would raise the Allowance without end.
      if (result_->stored_bytes > stored_.block().body_bytes)
        Corrupt("the buffers of a batch overlap");
    }
    result_->buffers = stored_.Read(source, ranges);
    if (const auto codec = CodecOf(stored_.message())) DecompressAll(*codec, result_->buffers);
    for (const Bytes& buffer : result_->buffers) result_->decoded_bytes += buffer.size;
  }

  ArrowArray* Build(const ByteSource& source, const Field& field, Place& place) {
    DecodedBatch::Node& node = result_->nodes.emplace_back();
    ArrowArray& array = node.array;
    array.length = layout_.Node(place.node).length;
    array.null_count = layout_.Node(place.node).null_count;

    const int64_t count = layout_.Enter(field, place);
    const Bytes* buffers = result_->buffers.data() + next_buffer_;
    next_buffer_ += count;
    node.buffers.reserve(count + 1);
    for (int64_t i = 0; i < count; ++i) node.buffers.push_back(buffers[i].data);
    if (field.layout == Layout::kBytesView) {
      for (int64_t i = 2; i < count; ++i) node.data_sizes.push_back(buffers[i].size);
      node.buffers.push_back(node.data_sizes.data());
    }
    array.buffers = node.buffers.data();
    array.n_buffers = static_cast<int64_t>(node.buffers.size());

    for (size_t i = 0; i < InlineChildren(field); ++i) {
      node.children.push_back(Build(source, field.children[i], place));
    }
    array.children = node.children.data();
    array.n_children = static_cast<int64_t>(node.children.size());
    ValidateArray(field, array, buffers, count);

    // A stream may put off a dictionary while its column holds only nulls.
    if (field.layout == Layout::kDictionary && array.null_count < array.length) {
      dictionaries_.Attach(source, field, batch_offset_, array, *result_);
    }
    return &array;
  }

  const StoredMessage& stored_;
  const Schema& schema_;
  const BatchLayout layout_;
  Dictionaries& dictionaries_;
  const int64_t batch_offset_;
  const std::shared_ptr<DecodedBatch> result_ = std::make_shared<DecodedBatch>();
  int64_t next_buffer_ = 0;
};

}  // namespace

const StoredDictionary& Dictionaries::Locate(int64_t id, int64_t batch_offset) const {
  const auto has_id = [id](const StoredDictionary& stored) { return stored.id == id; };
  const auto after = std::partition_point(stored_.begin(), stored_.end(),
                                          [batch_offset](const StoredDictionary& stored) {
                                            return stored.block.offset < batch_offset;
                                          });
  const auto before = std::find_if(std::make_reverse_iterator(after), stored_.rend(), has_id);
  if (before != stored_.rend()) return *before;
  // The file format lets a dictionary follow the batches that use it.
  const auto later = std::find_if(after, stored_.end(), has_id);
  if (later == stored_.end()) Corrupt("its dictionary is missing");
  return *later;
}

void Dictionaries::Attach(const ByteSource& source, const Field& field, int64_t batch_offset,
                          ArrowArray& array, DecodedBatch& batch) {
  const StoredDictionary& stored = Locate(field.dictionary_id, batch_offset);
  if (stored.is_delta) {
    Fail(Code::kUnimplemented, "dictionary deltas are not read; `pack` can rewrite them");
  }
  const std::lock_guard lock(mutex_);
  auto& [known, values] = latest_[&field];
  if (known != &stored) {
    const StoredMessage message(source.Read(stored.block.whole()), stored.block,
                                MessageKind::kDictionary, seal_);
    values = BatchDecoder(message, field.children, *this, batch_offset).Decode(source, {0});
    known = &stored;
    batch.decoded_bytes += values->decoded_bytes;
  }
  array.dictionary = values->columns[0];
  batch.stored_bytes += values->stored_bytes;
  batch.dictionaries.push_back(values);
}

std::shared_ptr<const DecodedBatch> DecodeBatch(const ByteSource& source,
                                                const StoredMessage& batch, const Schema& schema,
                                                const std::vector<size_t>& chosen,
                                                Dictionaries& dictionaries) {
  return BatchDecoder(batch, schema, dictionaries, batch.block().offset).Decode(source, chosen);
}

}  // namespace tf_arrow
