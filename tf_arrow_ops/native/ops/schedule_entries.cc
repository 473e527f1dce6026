// What Python asks of a dataset's schedule, outside its ops.

#include <string>

#include "common/entry.h"
#include "tf_arrow_ops/native/dataset/plan.h"
#include "tf_arrow_ops/native/schedule/lanes.h"
#include "tf_arrow_ops/native/schedule/passes.h"

namespace tf_arrow {

TF_INGEST_ENTRY(TfArrowCountSteps) {
  const Schedule schedule = Schedule::Read(request["schedule"].string());
  Plan::Read(request["plan"].string(), Converter::Read(request["columns"].string()), schedule);
  const Lanes lanes(schedule, {request["worker"].integer(), request["workers"].integer()});
  return schedule.endless ? tf_ingest::Value() : tf_ingest::Value(lanes.steps());
}

TF_INGEST_ENTRY(TfArrowSetNextStart) {
  SetNextStart(request["counter"].integer(),
               {request["step"].integer(), request["passes"].integer(), request["seed"].integer()});
  return {};
}

TF_INGEST_ENTRY(TfArrowSplitPeriod) {
  const Split split(request["first"].integer(), request["last"].integer());
  std::string kept(Split::kPeriod, 0);
  for (int64_t i = 0; i < split.KeptBefore(Split::kPeriod); ++i) kept[split.Row(i)] = 1;
  return tf_ingest::Value::Bytes(kept);
}

}  // namespace tf_arrow
