#include "tf_arrow_ops/native/ipc/checksums.h"

#include <nmmintrin.h>

#include <algorithm>
#include <cstring>

#include "tf_arrow_ops/native/base/bytes.h"

namespace tf_arrow {

// NumPy, pyarrow and TensorFlow all need SSE 4.2 as well, so there is no other version.
[[gnu::target("sse4.2")]] uint32_t Crc32c(std::string_view bytes) {
  uint64_t crc = ~uint32_t{0};
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    crc = _mm_crc32_u64(crc, Load<uint64_t>(bytes.data()));
  }
  for (const char byte : bytes) crc = _mm_crc32_u8(crc, byte);
  return ~static_cast<uint32_t>(crc);
}

[[gnu::target("sse4.2")]] void Crc32cOfBlocks(std::string_view bytes, char* checksums) {
  constexpr int64_t kWords = kChecksumBlockBytes / 8;
  const auto put = [&](uint32_t crc) {
    std::memcpy(checksums, &crc, sizeof(crc));
    checksums += sizeof(crc);
    bytes.remove_prefix(std::min<size_t>(bytes.size(), kChecksumBlockBytes));
  };
  // The instruction takes three cycles, and one can start in each.
  while (bytes.size() >= 3 * kChecksumBlockBytes) {
    uint64_t first = ~uint32_t{0};
    uint64_t second = first;
    uint64_t third = first;
    for (int64_t word = 0; word < kWords; ++word) {
      first = _mm_crc32_u64(first, Load<uint64_t>(bytes.data(), word));
      second = _mm_crc32_u64(second, Load<uint64_t>(bytes.data(), kWords + word));
      third = _mm_crc32_u64(third, Load<uint64_t>(bytes.data(), 2 * kWords + word));
    }
    for (const uint64_t crc : {first, second, third}) put(~static_cast<uint32_t>(crc));
  }
  while (!bytes.empty()) put(Crc32c(bytes.substr(0, kChecksumBlockBytes)));
}

bool EndsWithItsChecksum(std::string_view bytes, uint32_t seal) {
  if (bytes.size() < kChecksumBytes) return false;
  const size_t size = bytes.size() - kChecksumBytes;
  return (Crc32c(bytes.substr(0, size)) ^ seal) == Load<uint32_t>(bytes.data() + size);
}

}  // namespace tf_arrow
