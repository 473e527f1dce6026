// Part sizes that stay inside S3's limits: 10,000 parts of 5 MiB to 5 GiB, of which only the last
// may be smaller. Cloudflare R2 also wants all but the last to be of one size.

#ifndef TF_S3E_FILESYSTEM_NATIVE_STORE_PART_PLAN_H_
#define TF_S3E_FILESYSTEM_NATIVE_STORE_PART_PLAN_H_

#include <algorithm>
#include <cstdint>

namespace s3e {

inline constexpr uint64_t kSmallestPart = uint64_t{5} << 20;
inline constexpr uint64_t kLargestPart = uint64_t{5} << 30;
inline constexpr uint32_t kMostParts = 10000;
inline constexpr uint32_t kEqualParts = 6000;

// An upload starts with `copied` bytes of a stored object, in parts of `part_size`.
struct PartPlan {
  uint64_t copied = 0;
  uint64_t part_size = 0;
};

// The size of a stream's next part. The length is unknown, so parts must grow in the end, to hold
// 5 TiB in all.
inline uint64_t StreamedPartSize(uint64_t first_size, uint64_t parts_so_far) {
  if (parts_so_far < kEqualParts) return first_size;
  return std::min(first_size << (1 + (parts_so_far - kEqualParts) / 350), kLargestPart);
}

// For a copy of a whole object, in about 1,000 parts at most.
inline PartPlan PlanCopy(uint64_t size, uint64_t preferred) {
  return {size, std::min(std::max(preferred, (size + 999) / 1000), kLargestPart)};
}

// For an upload that adds to an object. Every copied part is full, so the object's last bytes have
// to be sent again: all of one that is too small to be a part, and otherwise fewer than there are
// parts. `copied` never falls as `size` grows.
inline PartPlan PlanAppend(uint64_t size, uint64_t preferred) {
  if (size < kSmallestPart) return {0, preferred};
  uint64_t count = 1;
  while ((count < 1024 && size / (2 * count) >= preferred) || size / count > kLargestPart) {
    count *= 2;
  }
  return {size / count * count, size / count};
}

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_STORE_PART_PLAN_H_
