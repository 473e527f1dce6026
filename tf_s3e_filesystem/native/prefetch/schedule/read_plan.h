// The ranges that a caller has announced, and how far fetching and reading are.

#ifndef TF_S3E_FILESYSTEM_NATIVE_PREFETCH_SCHEDULE_READ_PLAN_H_
#define TF_S3E_FILESYSTEM_NATIVE_PREFETCH_SCHEDULE_READ_PLAN_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "tf_s3e_filesystem/native/base/range_source.h"

namespace s3e {

// Ranges are numbered from 1, on through all announcements. Not thread-safe.
class ReadPlan {
 public:
  struct Step {
    uint64_t number;
    ByteRange range;
  };

  void Announce(std::vector<ByteRange> ranges);

  // Notes a read, and says whether it starts in an announced range.
  bool Observe(ByteRange read);

  // The first part of the plan that has not been requested.
  std::optional<Step> NextStep() const;
  // The next step has been requested up to `offset`.
  void Advance(uint64_t offset);

  // Whether reading has yet to pass the range with this number.
  bool Expects(uint64_t number) const { return number >= first_number_ + reading_; }
  // The bytes in the ranges that reading has yet to pass.
  uint64_t Appetite() const;

 private:
  std::vector<ByteRange> ranges_;
  // For each range, its length and that of all later ones.
  std::vector<uint64_t> bytes_from_;
  uint64_t first_number_ = 1;
  size_t reading_ = 0;
  size_t requesting_ = 0;
  uint64_t requested_to_ = 0;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_PREFETCH_SCHEDULE_READ_PLAN_H_
