// How the rows are divided among workers, in the same way in every epoch and whatever the seed.
//
// The global batch is a row of slots, and a worker takes `batch` of them that follow each other.
// Each lane owns a fixed part of the data and fills `width` slots. With `equal_steps` the lanes
// follow from the global batch alone, so any number of workers gets the same rows at each step.
// Otherwise each worker has one lane.

#ifndef TF_ARROW_OPS_NATIVE_SCHEDULE_LANES_H_
#define TF_ARROW_OPS_NATIVE_SCHEDULE_LANES_H_

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "tf_arrow_ops/native/schedule/schedule.h"
#include "tf_arrow_ops/native/schedule/segments.h"

namespace tf_arrow {

using Span = std::pair<int64_t, int64_t>;  // From the first, up to the second.

// One worker's view of the lanes. The schedule must outlive it.
class Lanes {
 public:
  static constexpr int64_t kEndless = int64_t{1} << 44;

  Lanes(const Schedule& schedule, const Pass& pass);

  int64_t count() const { return count_; }
  int64_t width() const { return width_; }
  // How many lanes share one `shuffle_buffer`.
  int64_t sharing() const { return sharing_; }
  // The lanes that this worker takes slots of.
  Span mine() const { return mine_; }
  // This worker's steps in an epoch, and the batches that those from `phase` on are folded into.
  int64_t steps() const { return steps_; }
  int64_t Batches(int64_t phase) const;

  // A source's rows, lane after lane, and where in them a lane lies. In a mixture the edges move
  // by a few rows from epoch to epoch, so that all lanes take equally long over many epochs.
  const Segments& layout(size_t source) const { return layouts_[source]; }
  Span Edges(size_t source, int64_t lane, int64_t epoch) const;
  Segments RowsOf(size_t source, int64_t lane, int64_t epoch) const;

  // Of a mixture: the epoch that a lane is in after so many rows, and the rows before an epoch.
  int64_t EpochAt(size_t source, int64_t lane, int64_t position) const;
  int64_t EpochStart(size_t source, int64_t lane, int64_t epoch) const;

  // This worker's slots, counted from the lane's first.
  Span SlotsOf(int64_t lane) const;
  // Without a mixture: the positions in a lane that this worker takes at a step, and the reverse.
  Span PositionsOf(int64_t lane, int64_t step) const;
  int64_t StepAt(int64_t position) const;
  // Without a `batch_size`, steps have the sizes of the stored batches. This gives their order.
  void SizeStepsLike(const Segments& share) { share_ = share; }

 private:
  void Deal(const Schedule::Source& source);
  int64_t CountSteps();

  const Schedule& schedule_;
  const Pass pass_;
  int64_t batch_;
  int64_t count_;
  int64_t width_;
  int64_t sharing_ = 1;
  Span mine_;
  std::vector<Segments> layouts_;
  std::vector<int64_t> pile_starts_;  // If lanes end where stored batches do.
  Segments share_;                    // Without `equal_steps` or a mixture.
  int64_t steps_;
};

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_SCHEDULE_LANES_H_
