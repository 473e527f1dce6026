// Which rows belong to a `split`. Every row of an endless line has a fixed rank from 0 to kPeriod,
// and a split keeps a range of ranks. Each file lies on the line at a place that its name gives.
//
// Each 8 rows in a row hold one rank from each eighth, at random, so any stretch of sorted data
// gets its share and no period in the data lines up with it. Users rely on the ranks never
// changing.

#ifndef TF_ARROW_OPS_NATIVE_SCHEDULE_SPLIT_H_
#define TF_ARROW_OPS_NATIVE_SCHEDULE_SPLIT_H_

#include <cstdint>
#include <vector>

namespace tf_arrow {

class Split {
 public:
  static constexpr int64_t kPeriod = 1 << 17;

  // Keeps the ranks [from, to).
  Split(int64_t from, int64_t to);

  // How many of the rows before this one are kept.
  int64_t KeptBefore(int64_t row) const {
    return row / kPeriod * static_cast<int64_t>(kept_.size()) + before_[row % kPeriod];
  }
  // The kept row that has so many before it.
  int64_t Row(int64_t index) const {
    const auto each = static_cast<int64_t>(kept_.size());
    return index / each * kPeriod + kept_[index % each];
  }

 private:
  std::vector<int32_t> kept_;
  std::vector<int32_t> before_;
};

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_SCHEDULE_SPLIT_H_
