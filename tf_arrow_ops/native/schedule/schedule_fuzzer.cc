// The `schedule` attribute, and a walk through whatever it describes.

#include <string_view>

#include "tf_arrow_ops/native/base/error.h"
#include "tf_arrow_ops/native/schedule/follower.h"
#include "tf_arrow_ops/native/schedule/passes.h"

namespace tf_arrow {
namespace {

void Follow(std::string_view attribute, int64_t workers) {
  const Schedule schedule = Schedule::Read(attribute);
  const OpenedPass opened = OpenPass(schedule, {workers - 1, workers, 5, 2, 0, 3, 0, 7});
  const Place place = PlaceOf(schedule, opened.key, opened.first_tick);
  // A step takes time for each of its rows.
  if (schedule.batch_size == 0 || schedule.batch_size > 1000 || opened.ticks == 0) return;
  Follower follower(schedule, place.pass, place.batch);
  for (int64_t i = 0; i < std::min<int64_t>(opened.ticks, 3); ++i) follower.Step(place.batch + i);
}

}  // namespace
}  // namespace tf_arrow

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view attribute(reinterpret_cast<const char*>(data), size);
  for (const int64_t workers : {1, 3}) {
    (void)tf_ingest::Caught([&] { tf_arrow::Follow(attribute, workers); });
  }
  return 0;
}
