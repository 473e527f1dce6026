// What Python asks about a dataset's attributes before any op runs.

#include "common/entry.h"
#include "tf_arrow_ops/native/dataset/plan.h"

namespace tf_arrow {

TF_INGEST_ENTRY(TfArrowCheckPlan) {
  Plan::Read(request["plan"].string(), Converter::Read(request["columns"].string()),
             Schedule::Read(request["schedule"].string()));
  return {};
}

TF_INGEST_ENTRY(TfArrowCountSteps) {
  const EpochKey key{request["worker"].integer(), request["workers"].integer(), 0};
  return Epoch(Schedule::Read(request["schedule"].string()), key).steps();
}

}  // namespace tf_arrow
