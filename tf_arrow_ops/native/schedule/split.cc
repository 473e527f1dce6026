#include "tf_arrow_ops/native/schedule/split.h"

#include <array>
#include <utility>

#include "tf_arrow_ops/native/schedule/permutation.h"

namespace tf_arrow {

Split::Split(int64_t from, int64_t to) {
  constexpr int64_t kBlock = 8;
  constexpr int64_t kBlocks = kPeriod / kBlock;
  constexpr int64_t kStride = 10125;  // kBlocks over the golden ratio, which spreads most evenly.
  before_.reserve(kPeriod);
  for (int64_t block = 0; block < kBlocks; ++block) {
    std::array<int64_t, kBlock> eighths{};
    uint64_t random = Mix(0, block);
    for (int64_t i = 0; i < kBlock; ++i) {
      eighths[i] = i;
      std::swap(eighths[i], eighths[random % (i + 1)]);
      random /= i + 1;
    }
    for (const int64_t eighth : eighths) {
      const int64_t rank = eighth * kBlocks + block * kStride % kBlocks;
      const auto row = static_cast<int32_t>(before_.size());
      before_.push_back(static_cast<int32_t>(kept_.size()));
      if (from <= rank && rank < to) kept_.push_back(row);
    }
  }
}

}  // namespace tf_arrow
