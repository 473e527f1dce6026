// An iterator's place, in the integers that tf.data hands from op to op and keeps in a checkpoint.
//
// A pass begins with a ticket: who reads, which pass it is, and the dataset's facts. Opening the
// ticket gives a key and a range of ticks, and a key and a tick name one batch. A checkpoint holds
// the ticket and the next tick; a symbolic one only the tick, so that carries the epoch and a hash
// of the facts too. 0.1.0 had tickets and keys of worker, workers and seed, and ticks from 0.

#ifndef TF_ARROW_OPS_NATIVE_SCHEDULE_PASSES_H_
#define TF_ARROW_OPS_NATIVE_SCHEDULE_PASSES_H_

#include <cstdint>
#include <vector>

#include "tf_arrow_ops/native/schedule/schedule.h"

namespace tf_arrow {

using Integers = std::vector<int64_t>;

// Where a dataset's next pass starts: `passes` after the one that holds `step`.
struct Start {
  int64_t step = 0;
  int64_t passes = 0;
  int64_t seed = 0;
};

// The count of a dataset's passes is the only state outside its iterators. It is kept for the
// process, by the number that the dataset was given, since kernels do not last that long.
void SetNextStart(int64_t counter, const Start& start);

// Puts the next start into a dataset's first ticket, and counts the pass.
Integers BeginPass(int64_t counter, Integers ticket);

struct OpenedPass {
  Integers key;
  int64_t first_tick = 0;
  int64_t ticks = 0;
};

// Also runs when a checkpoint is restored. Refuses a ticket of another dataset, with what differs.
OpenedPass OpenPass(const Schedule& schedule, const Integers& ticket);

struct Place {
  Pass pass;
  int64_t batch = 0;
};

Place PlaceOf(const Schedule& schedule, const Integers& key, int64_t tick);

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_SCHEDULE_PASSES_H_
