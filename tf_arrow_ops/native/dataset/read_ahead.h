#ifndef TF_ARROW_OPS_NATIVE_DATASET_READ_AHEAD_H_
#define TF_ARROW_OPS_NATIVE_DATASET_READ_AHEAD_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <queue>
#include <unordered_map>
#include <utility>
#include <vector>

#include "tf_arrow_ops/native/dataset/loader.h"
#include "tf_arrow_ops/native/dataset/walk.h"

namespace tf_arrow {

// Holds each extent of a walk from its first step to its last, and loads the coming ones within a
// budget of bytes. Not thread-safe.
class ReadAhead {
 public:
  struct Held {
    Extent extent;
    std::shared_ptr<Portion> portion;
    int64_t task = -1;
    bool is_ready = false;
    bool is_picked = false;
    // If all of it could be read: the chunk, and the row of it at which the extent starts.
    const Chunk* chunk = nullptr;
    int64_t shift = 0;
  };

  ReadAhead(std::shared_ptr<const Plan> plan, Walk& walk, bool shuffled);
  ~ReadAhead();
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;

  // Moves on to a step, and gives its picks.
  const std::vector<Pick>& Advance(int64_t step);
  // Waits for an extent that the step picks from.
  const Held& Get(int64_t extent);
  // Waits for rows that are not in the walk.
  std::shared_ptr<const Portion> LoadNow(size_t batch, int64_t rows);

 private:
  struct Coming {
    int64_t first_step;
    int64_t bytes;
    bool is_reserved;
  };

  const Plan::File& FileOf(size_t batch) const { return plan_->files[plan_->batches[batch].file]; }
  bool IsSliced(size_t batch) const;
  int64_t Estimate(size_t batch, int64_t rows) const;
  Held& TakeNext();
  void Launch(const std::vector<Held*>& extents);
  void LaunchComing();
  void PopComing();
  void WaitFor(Held& held);

  const std::shared_ptr<const Plan> plan_;
  Walk& walk_;
  const std::shared_ptr<Loader> loader_;
  const int64_t budget_bytes_;
  Workers workers_;

  int64_t step_ = 0;
  std::optional<Extent> next_;
  int64_t next_number_ = 0;
  std::unordered_map<int64_t, Held> held_;
  using Ending = std::pair<int64_t, int64_t>;  // An extent's last step and its number.
  std::priority_queue<Ending, std::vector<Ending>, std::greater<>> endings_;
  // Batches that can only be read whole, with their tasks. Their extents share one portion.
  std::unordered_map<size_t, std::pair<std::weak_ptr<Portion>, int64_t>> whole_;
  std::deque<Coming> coming_;
  int64_t coming_bytes_ = 0;
  // How far the last portion exceeded its estimate, as compressed text does.
  std::optional<double> growth_;
  std::vector<Pick> picks_;
};

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_DATASET_READ_AHEAD_H_
