// The metadata of the batches read last, and so which of their blocks have passed their checksums.
// It belongs to the process, because each epoch may get a new kernel. It covers less data than
// memory could hold, so data that must come from its disk again is checked again.

#ifndef TF_ARROW_OPS_NATIVE_DATASET_MESSAGE_CACHE_H_
#define TF_ARROW_OPS_NATIVE_DATASET_MESSAGE_CACHE_H_

#include <memory>
#include <string>

#include "tf_arrow_ops/native/ipc/stored_message.h"

namespace tf_arrow {

// Null if it is not kept. All three are thread-safe.
std::shared_ptr<const StoredMessage> FindMessage(const std::string& key);
void KeepMessage(const std::string& key, std::shared_ptr<const StoredMessage> message);
void ForgetMessage(const std::string& key);

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_DATASET_MESSAGE_CACHE_H_
