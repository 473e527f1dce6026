#ifndef TF_ARROW_OPS_NATIVE_SCHEDULE_SEGMENTS_H_
#define TF_ARROW_OPS_NATIVE_SCHEDULE_SEGMENTS_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace tf_arrow {

// Rows that follow each other in a stored batch, counting only those that the split keeps.
struct Segment {
  size_t batch = 0;
  int64_t start = 0;
  int64_t rows = 0;
};

// Segments laid end to end.
class Segments {
 public:
  const std::vector<Segment>& items() const { return items_; }
  int64_t rows() const { return starts_.back(); }
  // The rows before item `index`, which may be one past the last.
  int64_t start(size_t index) const { return starts_[index]; }

  void Append(const Segment& segment) {
    items_.push_back(segment);
    starts_.push_back(rows() + segment.rows);
  }

  // The item that holds a row. Without branches, which a shuffle would mispredict half the time.
  size_t Find(int64_t row) const {
    size_t first = 0;
    for (size_t count = items_.size(); count > 1; count -= count / 2) {
      first += starts_[first + count / 2] <= row ? count / 2 : 0;
    }
    return first;
  }

  Segments Slice(int64_t from, int64_t to) const {
    Segments slice;
    for (size_t i = Find(from); from < to; from = starts_[++i]) {
      slice.Append({items_[i].batch, items_[i].start + from - starts_[i],
                    std::min(to, starts_[i + 1]) - from});
    }
    return slice;
  }

  Segments InStoredOrder() const {
    std::vector<Segment> sorted = items_;
    std::sort(sorted.begin(), sorted.end(),
              [](const Segment& a, const Segment& b) { return a.batch < b.batch; });
    Segments result;
    for (const Segment& segment : sorted) result.Append(segment);
    return result;
  }

 private:
  std::vector<Segment> items_;
  std::vector<int64_t> starts_{0};
};

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_SCHEDULE_SEGMENTS_H_
