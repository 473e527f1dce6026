// The ops behind `dataset`. A step's tensors are a pure function of the attributes and of a few
// integers, so a checkpoint or another process needs nothing else to carry on.

#include <cstring>

#include "tf_arrow_ops/native/ops/cursor_pool.h"
#include "tf_arrow_ops/native/ops/decode_event.h"
#include "tf_arrow_ops/native/ops/kernel.h"
#include "tf_arrow_ops/native/schedule/lanes.h"
#include "tf_arrow_ops/native/schedule/passes.h"

namespace tf_arrow {
namespace {

Integers IntegersInput(const Call& call, int index) {
  const Bytes bytes = call.Input(index).bytes;
  Integers values(bytes.size / sizeof(int64_t));
  if (!values.empty()) std::memcpy(values.data(), bytes.data, bytes.size);
  return values;
}

void Output(Call& call, int64_t value) {
  std::memcpy(call.Allocate({}, sizeof(value)), &value, sizeof(value));
}

void Output(Call& call, const Integers& values) {
  const auto count = static_cast<int64_t>(values.size());
  const int64_t bytes = count * int64_t{sizeof(int64_t)};
  std::memcpy(call.Allocate({count}, bytes), values.data(), bytes);
}

class Begin {
 public:
  explicit Begin(const Attributes& /*attributes*/) {}

  static void Compute(Call& call) {
    Output(call, BeginPass(call.Int64Input(0), IntegersInput(call, 1)));
  }
};

class Open {
 public:
  explicit Open(const Attributes& attributes)
      : schedule_(Schedule::Read(attributes.String("schedule"))) {}

  void Compute(Call& call) const {
    const OpenedPass opened = OpenPass(schedule_, IntegersInput(call, 0));
    // The count comes first: tf.data's optimizer crashes on a `repeat` of any other output.
    Output(call, opened.ticks);
    Output(call, opened.first_tick);
    Output(call, opened.key);
  }

 private:
  Schedule schedule_;
};

// Only the graphs that 0.1.0 stored hold this op.
class CountSteps {
 public:
  explicit CountSteps(const Attributes& attributes)
      : schedule_(Schedule::Read(attributes.String("schedule"))) {}

  void Compute(Call& call) const {
    Output(call, OpenPass(schedule_, {call.Int64Input(0), call.Int64Input(1), 0}).ticks);
  }

 private:
  Schedule schedule_;
};

class ReadStep {
 public:
  explicit ReadStep(const Attributes& attributes)
      : schedule_(std::make_shared<Schedule>(Schedule::Read(attributes.String("schedule")))),
        converter_(Converter::Read(attributes.String("columns"))),
        cursors_(schedule_, Plan::Read(attributes.String("plan"), converter_, *schedule_)) {}

  void Compute(Call& call) {
    const Place place = PlaceOf(*schedule_, IntegersInput(call, 0), call.Int64Input(1));
    cursors_.Read(place, [&](const std::vector<Rows>& rows) {
      const DecodeEvent event(call);
      converter_.Convert(rows, call);
      if (!rows.empty()) event.Finish(rows[0].chunk->origin);
    });
  }

 private:
  const std::shared_ptr<const Schedule> schedule_;
  const Converter converter_;
  CursorPool cursors_;
};

const Registration<Begin> kBegin(
    {"TfIngestBeginArrowPass", {"counter: int64", "first: int64"}, {"ticket: int64"}, {}});
const Registration<Open> kOpen({"TfIngestOpenArrowPass",
                                {"ticket: int64"},
                                {"ticks: int64", "first_tick: int64", "key: int64"},
                                {"schedule: string"}});
const Registration<CountSteps> kCount({"TfIngestCountArrowSteps",
                                       {"worker: int64", "workers: int64"},
                                       {"steps: int64"},
                                       {"schedule: string"}});
const Registration<ReadStep> kRead({"TfIngestReadArrowStep",
                                    {"epoch: int64", "step: int64"},
                                    {"tensors: dtypes"},
                                    {"schedule: string", "plan: string", "columns: string",
                                     "dtypes: list(type) >= 1"}});

}  // namespace
}  // namespace tf_arrow
