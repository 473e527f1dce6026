#ifndef TF_ARROW_OPS_NATIVE_SCHEDULE_LANE_WALK_H_
#define TF_ARROW_OPS_NATIVE_SCHEDULE_LANE_WALK_H_

#include <cstdint>
#include <memory>

#include "tf_arrow_ops/native/dataset/walk.h"
#include "tf_arrow_ops/native/schedule/schedule.h"

namespace tf_arrow {

// A pass from its batch `first` on. The time that this takes does not depend on `first`.
std::unique_ptr<Walk> StartWalk(std::shared_ptr<const Schedule> schedule, const Pass& pass,
                                int64_t first);

// The same, where the batch `first` also holds the rows of the batch before it.
std::unique_ptr<Walk> StartWalkWithArrears(std::shared_ptr<const Schedule> schedule,
                                           const Pass& pass, int64_t first);

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_SCHEDULE_LANE_WALK_H_
