// Reads some rows of an uncompressed batch, and only their bytes.

#ifndef TF_ARROW_OPS_NATIVE_IPC_ROW_SLICE_H_
#define TF_ARROW_OPS_NATIVE_IPC_ROW_SLICE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "tf_arrow_ops/native/ipc/record_batch.h"

namespace tf_arrow {

// False for a column with views or runs, whose rows can refer to any of its bytes.
bool CanSlice(const Field& column);

// The arrays hold the rows [start, start + count) alone. Every chosen column passes CanSlice.
// Reads once for all buffers of known place, and once more for each level of lists and strings.
std::shared_ptr<const DecodedBatch> DecodeRows(const ByteSource& source, const StoredMessage& batch,
                                               const Schema& schema,
                                               const std::vector<size_t>& chosen, int64_t start,
                                               int64_t count, Dictionaries& dictionaries);

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_IPC_ROW_SLICE_H_
