#ifndef TF_ARROW_OPS_NATIVE_IPC_DECOMPRESS_H_
#define TF_ARROW_OPS_NATIVE_IPC_DECOMPRESS_H_

#include <cstdint>
#include <vector>

#include "tf_arrow_ops/native/base/bytes.h"

namespace tf_arrow {

// Throws if the buffers of a compressed batch claim to hold more than the Allowance.
void CheckClaimedSizes(const std::vector<Bytes>& buffers);

// Replaces each buffer of a compressed batch by its content. `codec` is Arrow's CompressionType.
// The sizes that the buffers claim are held against the Allowance before anything is allocated.
void DecompressAll(int8_t codec, std::vector<Bytes>& buffers);

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_IPC_DECOMPRESS_H_
