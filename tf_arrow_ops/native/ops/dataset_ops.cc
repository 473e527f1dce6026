// The two ops behind `dataset`. A step's tensors are a pure function of the attributes and of four
// integers, so a checkpoint or another process needs nothing else to carry on.

#include <algorithm>
#include <list>
#include <mutex>

#include "tf_arrow_ops/native/dataset/cursor.h"
#include "tf_arrow_ops/native/dataset/epoch_walk.h"
#include "tf_arrow_ops/native/ops/decode_event.h"
#include "tf_arrow_ops/native/ops/kernel.h"

namespace tf_arrow {
namespace {

class CountSteps {
 public:
  explicit CountSteps(const Attributes& attributes)
      : schedule_(Schedule::Read(attributes.String("schedule"))) {}

  void Compute(Call& call) const {
    const int64_t steps = Epoch(schedule_, {call.Int64Input(0), call.Int64Input(1), 0}).steps();
    std::memcpy(call.Allocate({}, sizeof(steps)), &steps, sizeof(steps));
  }

 private:
  Schedule schedule_;
};

class ReadStep {
 public:
  explicit ReadStep(const Attributes& attributes)
      : schedule_(Schedule::Read(attributes.String("schedule"))),
        converter_(Converter::Read(attributes.String("columns"))),
        plan_(Plan::Read(attributes.String("plan"), converter_, schedule_)) {}

  void Compute(Call& call) {
    const auto key = Load<EpochKey>(CheckedKey(call.Input(0)).data);
    const int64_t step = call.Int64Input(1);
    std::list<Keyed> cursor = TakeCursor(key, step);
    const Status outcome = Caught([&] {
      const std::vector<Rows>& rows = cursor.front().second.Read(step);
      const DecodeEvent event(call);
      converter_.Convert(rows, call);
      event.Finish(rows[0].chunk->origin);
    });
    if (!cursor.front().second.finished())
      KeepCursor(cursor);  // After an error too: it may be ignored.
    ThrowIfError(outcome);
  }

 private:
  using Keyed = std::pair<EpochKey, Cursor>;

  // Iterators over one dataset can share a kernel, as in zip(dataset, dataset).
  static constexpr size_t kMaxCursors = 4;
  // One that nobody has used for so many steps was abandoned, as by take(n).repeat().
  static constexpr int kMaxIdleSteps = 64;

  static Bytes CheckedKey(const InputTensor& input) {
    if (input.bytes.size != sizeof(EpochKey)) {
      Fail(Code::kInvalidArgument, "expected an epoch of worker, workers and seed");
    }
    return input.bytes;
  }

  // Cursors only hold what was read ahead: any of them, or a new one, gives the same answer.
  std::list<Keyed> TakeCursor(const EpochKey& key, int64_t step) {
    std::list<Keyed> taken;
    {
      const std::lock_guard lock(mutex_);
      auto best = idle_.end();
      for (auto cursor = idle_.begin(); cursor != idle_.end(); ++cursor) {
        if (!(cursor->first == key) || cursor->second.next_step() > step) continue;
        if (best == idle_.end() || cursor->second.next_step() > best->second.next_step())
          best = cursor;
      }
      if (best != idle_.end()) taken.splice(taken.end(), idle_, best);
    }
    if (taken.empty()) {
      taken.emplace_back(
          std::piecewise_construct, std::tuple(key),
          std::forward_as_tuple(plan_, std::make_unique<EpochWalk>(schedule_, key, step),
                                Cursor::Options{step, schedule_.shuffle}));
    }
    return taken;
  }

  // Leaves the evicted cursor, if any, in `cursor`, to be destroyed outside the lock.
  void KeepCursor(std::list<Keyed>& cursor) {
    const std::lock_guard lock(mutex_);
    idle_.splice(idle_.end(), cursor);
    const bool is_same_oldest = idle_.size() > 1 && oldest_ == &idle_.front();
    oldest_idle_steps_ = is_same_oldest ? oldest_idle_steps_ + 1 : 0;
    oldest_ = &idle_.front();
    if (idle_.size() > kMaxCursors || oldest_idle_steps_ > kMaxIdleSteps) {
      cursor.splice(cursor.end(), idle_, idle_.begin());
      oldest_ = nullptr;
    }
  }

  const Schedule schedule_;
  const Converter converter_;
  const std::shared_ptr<const Plan> plan_;
  std::mutex mutex_;
  std::list<Keyed> idle_;  // The most recently used last.
  const Keyed* oldest_ = nullptr;
  int oldest_idle_steps_ = 0;
};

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
