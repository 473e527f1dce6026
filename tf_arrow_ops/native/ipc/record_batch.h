// Turns IPC batches into validated C Data Interface arrays, reading only the chosen columns.

#ifndef TF_ARROW_OPS_NATIVE_IPC_RECORD_BATCH_H_
#define TF_ARROW_OPS_NATIVE_IPC_RECORD_BATCH_H_

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "nanoarrow/nanoarrow.h"
#include "tf_arrow_ops/native/base/byte_source.h"
#include "tf_arrow_ops/native/ipc/file_index.h"
#include "tf_arrow_ops/native/ipc/schema.h"
#include "tf_arrow_ops/native/ipc/stored_message.h"

namespace tf_arrow {

// Owns the arrays and, through `buffers`, their memory. The arrays have no `release`.
struct DecodedBatch {
  struct Node {
    ArrowArray array{};
    std::vector<const void*> buffers;
    std::vector<ArrowArray*> children;
    std::vector<int64_t> data_sizes;  // The last buffer of a view array.
  };

  int64_t rows = 0;
  int64_t stored_bytes = 0;          // Dictionaries included.
  int64_t decoded_bytes = 0;         // With the dictionaries that this batch was the first to need.
  std::vector<ArrowArray*> columns;  // One for each chosen field.

  std::deque<Node> nodes;
  std::vector<Bytes> buffers;
  std::vector<std::shared_ptr<const DecodedBatch>> dictionaries;
};

// The dictionaries of one file, each decoded when a chosen column first needs it. Thread-safe.
// Borrows the list.
class Dictionaries {
 public:
  Dictionaries(const std::vector<StoredDictionary>& stored, Seal seal)
      : stored_(stored), seal_(seal) {}

  // Gives `array`, of a kDictionary field in `batch`, its values as they stand at `batch_offset`.
  void Attach(const ByteSource& source, const Field& field, int64_t batch_offset, ArrowArray& array,
              DecodedBatch& batch);

 private:
  const StoredDictionary& Locate(int64_t id, int64_t batch_offset) const;

  const std::vector<StoredDictionary>& stored_;
  const Seal seal_;
  std::recursive_mutex mutex_;  // A dictionary's values can use another dictionary.
  // By field, not by id: two fields that share an id may disagree about its type.
  std::map<const Field*, std::pair<const StoredDictionary*, std::shared_ptr<const DecodedBatch>>>
      latest_;
};

// `chosen` holds positions in `schema`.
std::shared_ptr<const DecodedBatch> DecodeBatch(const ByteSource& source,
                                                const StoredMessage& batch, const Schema& schema,
                                                const std::vector<size_t>& chosen,
                                                Dictionaries& dictionaries);

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_IPC_RECORD_BATCH_H_
