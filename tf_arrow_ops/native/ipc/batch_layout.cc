#include "tf_arrow_ops/native/ipc/batch_layout.h"

namespace tf_arrow {

BatchLayout::BatchLayout(const StoredMessage& stored, const Schema& schema)
    : stored_(stored),
      nodes_(stored.batch()[fb::record_batch::kNodes]),
      buffers_(stored.batch()[fb::record_batch::kBuffers]),
      view_counts_(stored.batch()[fb::record_batch::kVariadicBufferCounts]) {
  starts_.reserve(schema.size() + 1);
  Place place;
  for (const Field& field : schema) {
    starts_.push_back(place);
    Skip(field, place);
  }
  starts_.push_back(place);
  if (place.node != nodes_.size() || place.buffer != buffers_.size()) {
    Corrupt("the schema needs ", place.node, " arrays and ", place.buffer,
            " buffers, but a batch has ", nodes_.size(), " and ", buffers_.size());
  }
}

int64_t BatchLayout::CountBuffers(const Field& field, Place& place) const {
  const int64_t old_validity = stored_.message().all_have_validity ? 1 : 0;
  switch (field.layout) {
    case Layout::kNull:
      return 0;
    case Layout::kRunEnds:
      return old_validity;
    case Layout::kStruct:
    case Layout::kFixedList:
      return 1;
    case Layout::kSparseUnion:
      return 1 + old_validity;
    case Layout::kDenseUnion:
      return 2 + old_validity;
    case Layout::kBytes:
    case Layout::kListView:
      return 3;
    case Layout::kBytesView: {
      const auto count = view_counts_.At<int64_t>(place.view++);
      if (count < 0 || count > buffers_.size()) Corrupt("a view array has ", count, " buffers");
      return 2 + count;
    }
    default:
      return 2;
  }
}

int64_t BatchLayout::Enter(const Field& field, Place& place) const {
  const int64_t count = CountBuffers(field, place);
  ++place.node;
  place.buffer += count;
  return count;
}

void BatchLayout::Skip(const Field& field, Place& place) const {
  Enter(field, place);
  for (size_t i = 0; i < InlineChildren(field); ++i) Skip(field.children[i], place);
}

Range BatchLayout::BufferRange(int64_t index) const {
  const auto [offset, length] = buffers_.At<fb::Buffer>(index);
  const Block& block = stored_.block();
  if (offset < 0 || length < 0 || length > block.body_bytes - offset) {
    Corrupt("a buffer of ", length, " bytes at offset ", offset, " is outside a body of ",
            block.body_bytes);
  }
  return {block.metadata().end() + offset, length};
}

}  // namespace tf_arrow
