// For tests: follows a Walk as the reader does, and aborts if it breaks the terms of walk.h.

#ifndef TF_ARROW_OPS_NATIVE_SCHEDULE_FOLLOWER_H_
#define TF_ARROW_OPS_NATIVE_SCHEDULE_FOLLOWER_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "tf_arrow_ops/native/schedule/lane_walk.h"

namespace tf_arrow {

using Row = std::pair<size_t, int64_t>;  // A stored batch, and a row of it.

class Follower {
 public:
  Follower(const Schedule& schedule, const Pass& pass, int64_t first = 0)
      : schedule_(std::make_shared<Schedule>(schedule)),
        walk_(StartWalk(schedule_, pass, first)),
        latest_first_step_(first) {
    Advance();
  }

  int64_t steps() const { return walk_->steps(); }
  // What the extents so far take to read, and the most that were alive at once.
  double fetched_bytes() const { return fetched_; }
  double peak_bytes() const { return peak_; }
  int64_t extents() const { return count_; }

  std::vector<Row> Step(int64_t step) {
    while (!ends_.empty() && ends_.begin()->first < step) {
      held_ -= BytesOf(alive_.at(ends_.begin()->second));
      alive_.erase(ends_.begin()->second);
      ends_.erase(ends_.begin());
    }
    for (; has_next_ && next_.first_step <= step; Advance()) {
      ends_.emplace(next_.last_step, count_);
      alive_[count_++] = next_;
      fetched_ += BytesOf(next_);
      held_ += BytesOf(next_);
    }
    peak_ = std::max(peak_, held_);
    std::vector<Pick> picks;
    walk_->PicksOf(step, &picks);
    std::vector<Row> rows;
    for (const Pick& pick : picks) {
      const auto found = alive_.find(pick.extent);
      Require(found != alive_.end() && step <= found->second.last_step, "a pick's extent is dead");
      const Extent& extent = found->second;
      Require(pick.row >= 0 && pick.count > 0 && int64_t{pick.row} + pick.count <= extent.rows,
              "a pick lies outside its extent");
      for (int64_t i = 0; i < pick.count; ++i) {
        rows.emplace_back(extent.batch, extent.start + pick.row + i);
      }
    }
    return rows;
  }

 private:
  static void Require(bool condition, const char* otherwise) {
    if (condition) return;
    std::fprintf(stderr, "%s\n", otherwise);
    std::abort();
  }

  double BytesOf(const Extent& extent) const {
    const Schedule::Batch& batch = schedule_->batches[extent.batch];
    return static_cast<double>(batch.bytes) *
           (batch.divisible ? static_cast<double>(extent.rows) / static_cast<double>(batch.rows)
                            : 1);
  }

  void Advance() {
    has_next_ = walk_->NextExtent(&next_);
    if (!has_next_) return;
    Require(latest_first_step_ <= next_.first_step && next_.first_step <= next_.last_step &&
                next_.last_step < steps(),
            "an extent's steps are out of order");
    Require(next_.start >= 0 && next_.rows > 0 &&
                next_.start + next_.rows <= schedule_->batches.at(next_.batch).rows,
            "an extent lies outside its batch");
    latest_first_step_ = next_.first_step;
  }

  std::shared_ptr<const Schedule> schedule_;
  std::unique_ptr<Walk> walk_;
  int64_t latest_first_step_;
  Extent next_;
  bool has_next_ = false;
  int64_t count_ = 0;
  std::map<int64_t, Extent> alive_;
  std::multimap<int64_t, int64_t> ends_;
  double fetched_ = 0;
  double held_ = 0;
  double peak_ = 0;
};

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_SCHEDULE_FOLLOWER_H_
