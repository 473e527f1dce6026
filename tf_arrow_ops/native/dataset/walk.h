// What a schedule tells the reader: which rows to load, how long to keep them, and what each step
// takes from them. Windows, workers, splits and mixing all stay on the schedule's side.

#ifndef TF_ARROW_OPS_NATIVE_DATASET_WALK_H_
#define TF_ARROW_OPS_NATIVE_DATASET_WALK_H_

#include <cstddef>
#include <cstdint>
#include <vector>

namespace tf_arrow {

// Rows that follow each other in one stored batch, and are loaded together.
struct Extent {
  size_t batch = 0;  // A position in the plan.
  int64_t start = 0;
  int64_t rows = 0;
  // No step outside these two picks from it.
  int64_t first_step = 0;
  int64_t last_step = 0;
};

// Rows that follow each other in an extent.
struct Pick {
  int64_t extent = 0;  // Extents are numbered from 0, as NextExtent gives them.
  int32_t row = 0;     // From the extent's start.
  int32_t count = 0;
};

// One pass forward through the steps, from the one at which it was made. Not thread-safe.
class Walk {
 public:
  virtual ~Walk() = default;

  // One past the last step.
  virtual int64_t steps() const = 0;
  // In order of `first_step`, beginning with the extents that the first step finds alive. False
  // after the last. The reader calls this far ahead of PicksOf.
  virtual bool NextExtent(Extent* extent) = 0;
  // Appends a step's rows, in order. Steps only increase, and may jump. Every extent whose
  // `first_step` is at most `step` has been given by then.
  virtual void PicksOf(int64_t step, std::vector<Pick>* picks) = 0;
};

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_DATASET_WALK_H_
