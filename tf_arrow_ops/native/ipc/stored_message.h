#ifndef TF_ARROW_OPS_NATIVE_IPC_STORED_MESSAGE_H_
#define TF_ARROW_OPS_NATIVE_IPC_STORED_MESSAGE_H_

#include <atomic>
#include <cstdint>
#include <vector>

#include "tf_arrow_ops/native/base/byte_source.h"
#include "tf_arrow_ops/native/ipc/block.h"
#include "tf_arrow_ops/native/ipc/checksums.h"
#include "tf_arrow_ops/native/ipc/message.h"

namespace tf_arrow {

// A batch or a dictionary in a file: its metadata, and reads of its body that check the checksums,
// if the file has them. Thread-safe.
class StoredMessage {
 public:
  // `head` starts with the metadata. Whatever it holds of the body is not read again.
  StoredMessage(Bytes head, const Block& block, MessageKind kind, Seal seal);
  // Also checks the count of rows.
  StoredMessage(Bytes head, const StoredBatch& batch, Seal seal);

  // From here on each block is checked only once. For a file that is known not to have changed.
  void RememberChecks();

  const Block& block() const { return block_; }
  const Message& message() const { return message_; }
  // The RecordBatch table, which a dictionary has too.
  Table batch() const;
  int64_t head_bytes() const { return head_.size; }

  // The ranges are places in the file, inside the body.
  std::vector<Bytes> Read(const ByteSource& source, const std::vector<Range>& ranges) const;
  Bytes ReadBody(const ByteSource& source) const;

 private:
  Range WholeBlocks(Range range) const;
  bool WereChecked(int64_t first_block, int64_t blocks) const;
  void Check(int64_t first_block, std::string_view bytes) const;

  Bytes head_;
  Block block_;
  Message message_{};
  const char* checksums_ = nullptr;
  mutable std::vector<std::atomic<uint64_t>> checked_;  // A bit for each block, if remembered.
};

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_IPC_STORED_MESSAGE_H_
