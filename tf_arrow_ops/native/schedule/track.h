#ifndef TF_ARROW_OPS_NATIVE_SCHEDULE_TRACK_H_
#define TF_ARROW_OPS_NATIVE_SCHEDULE_TRACK_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <limits>
#include <list>
#include <optional>
#include <queue>
#include <vector>

#include "tf_arrow_ops/native/dataset/walk.h"
#include "tf_arrow_ops/native/schedule/lanes.h"
#include "tf_arrow_ops/native/schedule/order.h"

namespace tf_arrow {

// The rows that one source gives one lane, from some position on: one epoch, or in a mixture one
// after another. Pieces are announced, so that they can be loaded, well before they are picked
// from.
class Track {
 public:
  static constexpr int64_t kNever = std::numeric_limits<int64_t>::max();

  // An extent's number, and its first row in the stored batch.
  struct Home {
    int64_t extent = 0;
    int64_t start = 0;
  };
  // Gives a home to a segment that the positions from `first` to `last` pick from.
  using Announce = std::function<Home(const Segment& segment, int64_t first, int64_t last)>;

  struct Setting {
    const Schedule& schedule;
    const Lanes& lanes;
    const Pass& pass;
    LaneShape shape;
    size_t source = 0;
    int64_t lane = 0;
  };

  Track(const Setting& setting, int64_t position, Announce announce);

  // The first position whose piece has not been announced, or kNever.
  int64_t next() const { return due_.empty() ? next_epoch_ : due_.top(); }
  void AnnounceNext();
  // Positions only increase from call to call.
  void AppendPicks(Span positions, std::vector<Pick>& picks);

 private:
  struct Announced {
    Piece piece;
    std::vector<Home> homes;  // One for each of its segments.
  };

  struct Epoch {
    int64_t start = 0;
    Order order;
    std::vector<std::list<Announced>> streams;
  };

  void OpenEpoch(int64_t position);
  void AppendFrom(Epoch& epoch, int64_t from, int64_t to, std::vector<Pick>& picks) const;
  // These count rows in a piece.
  Pick PickOf(const Announced& announced, int64_t row) const;
  void AppendPermuted(const Announced& announced, int64_t from, int64_t to,
                      std::vector<Pick>& picks) const;
  void AppendInOrder(const Announced& announced, int64_t from, int64_t to,
                     std::vector<Pick>& picks) const;

  Setting setting_;
  Announce announce_;
  std::deque<Epoch> epochs_;
  // Of each stream of the last epoch, where its next piece starts.
  std::priority_queue<int64_t, std::vector<int64_t>, std::greater<>> due_;
  int64_t next_epoch_ = kNever;
};

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_SCHEDULE_TRACK_H_
