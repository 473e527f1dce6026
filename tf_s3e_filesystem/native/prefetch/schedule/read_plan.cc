#include "tf_s3e_filesystem/native/prefetch/schedule/read_plan.h"

#include <algorithm>
#include <utility>

namespace s3e {

void ReadPlan::Announce(std::vector<ByteRange> ranges) {
  first_number_ += ranges_.size();
  ranges_ = std::move(ranges);
  bytes_from_.assign(ranges_.size() + 1, 0);
  for (size_t i = ranges_.size(); i-- > 0;) {
    bytes_from_[i] = bytes_from_[i + 1] + ranges_[i].length;
  }
  reading_ = requesting_ = 0;
  requested_to_ = 0;
}

bool ReadPlan::Observe(ByteRange read) {
  for (size_t step = 0; step < ranges_.size(); ++step) {
    const size_t index = (reading_ + step) % ranges_.size();
    const ByteRange& range = ranges_[index];
    if (read.offset < range.offset || read.offset - range.offset >= range.length) {
      continue;
    }
    reading_ = index;
    // What the reader has skipped is not worth requesting any more.
    if (requesting_ < index) {
      requesting_ = index;
      requested_to_ = 0;
    }
    if (requesting_ == index) requested_to_ = std::max(requested_to_, read.offset);
    return true;
  }
  return false;
}

std::optional<ReadPlan::Step> ReadPlan::NextStep() const {
  if (requesting_ == ranges_.size()) return std::nullopt;
  const ByteRange& range = ranges_[requesting_];
  const uint64_t from = std::max(range.offset, requested_to_);
  return Step{first_number_ + requesting_, {from, range.offset + range.length - from}};
}

void ReadPlan::Advance(uint64_t offset) {
  const ByteRange& range = ranges_[requesting_];
  requested_to_ = offset;
  if (offset < range.offset + range.length) return;
  ++requesting_;
  requested_to_ = 0;
}

uint64_t ReadPlan::Appetite() const { return ranges_.empty() ? 0 : bytes_from_[reading_]; }

}  // namespace s3e
