// The order of one lane's rows in one epoch.
//
// The lane is cut into runs, which are shuffled and laid end to end as a tape. The tape is cut into
// streams of equal length, and position p takes the next row of stream p % streams. So a batch has
// rows from as many runs as there are streams, a run's rows go to different batches, and runs end
// at different times, which keeps the reading steady. Where stored batches must be read whole there
// is one stream, and a run is a window of batches from all over the lane.

#ifndef TF_ARROW_OPS_NATIVE_SCHEDULE_ORDER_H_
#define TF_ARROW_OPS_NATIVE_SCHEDULE_ORDER_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "tf_arrow_ops/native/schedule/permutation.h"
#include "tf_arrow_ops/native/schedule/schedule.h"
#include "tf_arrow_ops/native/schedule/segments.h"
#include "tf_arrow_ops/native/schedule/shape.h"

namespace tf_arrow {

// What one stream takes from one run: a row in each round, which is a position over `streams`.
struct Piece {
  int64_t first_round = 0;
  Segments rows;
  std::optional<Permutation> order;  // Else they are taken as they lie.
};

class Order {
 public:
  Order(const Schedule& schedule, const LaneShape& shape, Segments rows, uint64_t seed);
  // As 0.1.0 shuffled a worker's share.
  static Order Of0_1(const Schedule& schedule, const Lanes& lanes, const Pass& pass);

  const Segments& segments() const { return rows_; }
  int64_t rows() const { return rows_.rows(); }
  int64_t streams() const { return streams_; }
  // The piece that a position takes its row from. It starts there, unless its rows are permuted.
  Piece PieceAt(int64_t position) const;

 private:
  Order(Segments rows, uint64_t seed, bool shuffle);
  void DealIntoWindows(const Schedule& schedule, int64_t window, int64_t Schedule::Batch::* bytes);
  void CutIntoRuns(const LaneShape& shape);

  Segments rows_;
  uint64_t seed_;
  bool shuffle_;
  bool permutes_pieces_;
  int64_t row_bytes_ = 0;
  int64_t streams_ = 1;
  int64_t run_rows_ = 0;
  int64_t shift_ = 0;                   // Where on the tape the first stream starts.
  std::vector<int64_t> window_starts_;  // In rows, and then the total.
};

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_SCHEDULE_ORDER_H_
