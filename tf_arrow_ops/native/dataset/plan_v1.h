#ifndef TF_ARROW_OPS_NATIVE_DATASET_PLAN_V1_H_
#define TF_ARROW_OPS_NATIVE_DATASET_PLAN_V1_H_

#include <string_view>

#include "tf_arrow_ops/native/base/attribute.h"

namespace tf_arrow {

// The unmarked plan of a graph that 0.1.0 stored, as the record of version 2.
Value UpgradePlan(std::string_view attribute);

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_DATASET_PLAN_V1_H_
