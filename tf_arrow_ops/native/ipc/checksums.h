// The checksums of a shard, all CRC-32C: see docs/shard-format.md.

#ifndef TF_ARROW_OPS_NATIVE_IPC_CHECKSUMS_H_
#define TF_ARROW_OPS_NATIVE_IPC_CHECKSUMS_H_

#include <cstdint>
#include <optional>
#include <string_view>

namespace tf_arrow {

// Each this many bytes of a message's body have a checksum, so a part can be checked alone.
constexpr int64_t kChecksumBlockBytes = 4096;
constexpr int64_t kChecksumBytes = sizeof(uint32_t);

constexpr int64_t CountChecksumBlocks(int64_t bytes) {
  return (bytes + kChecksumBlockBytes - 1) / kChecksumBlockBytes;
}

// The checksum of a shard's start, which holds its schema. It enters the checksum of each message,
// so a message fits no other schema. Empty for a file that has no checksums.
using Seal = std::optional<uint32_t>;

uint32_t Crc32c(std::string_view bytes);
// Writes one checksum for each block of `bytes`. The last block may be short.
void Crc32cOfBlocks(std::string_view bytes, char* checksums);
// Whether the last four bytes are the checksum of those before them, XOR `seal`.
bool EndsWithItsChecksum(std::string_view bytes, uint32_t seal = 0);

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_IPC_CHECKSUMS_H_
