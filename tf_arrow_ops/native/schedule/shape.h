// How much of a lane is read and held at a time. It rests on sizes alone, never on where the files
// lie, and any change to it changes the order for a given seed.

#ifndef TF_ARROW_OPS_NATIVE_SCHEDULE_SHAPE_H_
#define TF_ARROW_OPS_NATIVE_SCHEDULE_SHAPE_H_

#include <cstdint>

#include "tf_arrow_ops/native/schedule/lanes.h"
#include "tf_arrow_ops/native/schedule/schedule.h"

namespace tf_arrow {

constexpr int64_t kWideRow = 4 << 10;  // From these bytes on, a row can be worth reading alone.

struct LaneShape {
  // Rows are read in runs of this many, of which `streams` are in use at once. If it is zero, whole
  // stored batches are read, in windows of `window` bytes or rows, as the buffer counts.
  int64_t run_rows = 0;
  int64_t streams = 1;
  int64_t window = 1;
  int64_t rows_in_step = 1;  // What a step takes from the lane.
  int64_t row_bytes = 0;     // Zero unless single rows can be read.
  bool fits = false;         // Whether one window holds all of the lane.
};

LaneShape ShapeOf(const Schedule& schedule, const Schedule::Source& source, const Lanes& lanes);

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_SCHEDULE_SHAPE_H_
