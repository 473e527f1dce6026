// How many of a lane's slots each source fills, step by step.
//
// The sources' shares of the slots lie side by side on a line, and a comb with a tooth for each
// slot is laid over it, so each source gets its share rounded up or down. The comb's offset runs
// evenly through all values as the steps go by. The lanes' combs interlock to form a finer one, so
// the rounding is as tight for the global batch and, with a power of two, for each worker's.

#ifndef TF_ARROW_OPS_NATIVE_SCHEDULE_MIXTURE_H_
#define TF_ARROW_OPS_NATIVE_SCHEDULE_MIXTURE_H_

#include <cstddef>
#include <cstdint>

#include "tf_arrow_ops/native/schedule/lanes.h"
#include "tf_arrow_ops/native/schedule/schedule.h"

namespace tf_arrow {

// One source's part in one lane.
class Portion {
 public:
  Portion(const Schedule& schedule, const Lanes& lanes, size_t source, int64_t lane);

  int64_t RowsBefore(int64_t step) const;
  // The step that takes this position, or the number of steps if none does.
  int64_t StepAt(int64_t position) const;

 private:
  int64_t TeethBefore(int64_t edge, int64_t steps) const;

  int64_t lanes_;
  int64_t steps_;
  Span edges_;  // On a line where the teeth are lanes_ << kBits apart.
};

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_SCHEDULE_MIXTURE_H_
