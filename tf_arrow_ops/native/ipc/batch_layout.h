#ifndef TF_ARROW_OPS_NATIVE_IPC_BATCH_LAYOUT_H_
#define TF_ARROW_OPS_NATIVE_IPC_BATCH_LAYOUT_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tf_arrow_ops/native/ipc/schema.h"
#include "tf_arrow_ops/native/ipc/stored_message.h"

namespace tf_arrow {

// A place in a RecordBatch table's three lists, which follow the fields in pre-order.
struct Place {
  int64_t node = 0;
  int64_t buffer = 0;
  int64_t view = 0;
};

// A dictionary's values are in a batch of their own.
inline size_t InlineChildren(const Field& field) {
  return field.layout == Layout::kDictionary ? 0 : field.children.size();
}

// Where the arrays of a schema lie in a stored message.
class BatchLayout {
 public:
  BatchLayout(const StoredMessage& stored, const Schema& schema);

  // Of the column at `position`; the schema's size gives the end.
  Place StartOf(size_t position) const { return starts_[position]; }
  // Moves `place` past a field's own node and buffers, to its first child. Returns their count.
  int64_t Enter(const Field& field, Place& place) const;
  // Moves `place` past a field and all its children.
  void Skip(const Field& field, Place& place) const;

  fb::FieldNode Node(int64_t index) const { return nodes_.At<fb::FieldNode>(index); }
  // In the file, and inside the body.
  Range BufferRange(int64_t index) const;

 private:
  int64_t CountBuffers(const Field& field, Place& place) const;

  const StoredMessage& stored_;
  const Vector nodes_;
  const Vector buffers_;
  const Vector view_counts_;
  std::vector<Place> starts_;
};

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_IPC_BATCH_LAYOUT_H_
