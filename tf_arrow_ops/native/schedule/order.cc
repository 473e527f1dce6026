#include "tf_arrow_ops/native/schedule/order.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "tf_arrow_ops/native/base/limits.h"

namespace tf_arrow {

Order::Order(Segments rows, uint64_t seed, bool shuffle)
    : rows_(std::move(rows)), seed_(seed), shuffle_(shuffle), permutes_pieces_(shuffle) {}

Order::Order(const Schedule& schedule, const LaneShape& shape, Segments rows, uint64_t seed)
    : Order(std::move(rows), seed, schedule.shuffle) {
  row_bytes_ = shape.row_bytes;
  if (shape.run_rows > 0) {
    CutIntoRuns(shape);
  } else {
    DealIntoWindows(schedule, shape.window, &Schedule::Batch::bytes);
  }
}

Order Order::Of0_1(const Schedule& schedule, const Lanes& lanes, const Pass& pass) {
  Order order(lanes.RowsOf(0, pass.worker, 0), Mix(Mix(0, pass.seed), pass.worker),
              schedule.shuffle);
  order.DealIntoWindows(schedule, schedule.buffer, &Schedule::Batch::bytes_0_1);
  return order;
}

// With W windows, each W neighbouring segments go one to a window, in a random order. Every window
// so samples the whole lane evenly, which matters most when the data is sorted by class.
void Order::DealIntoWindows(const Schedule& schedule, int64_t window,
                            int64_t Schedule::Batch::* bytes) {
  const std::vector<Segment>& segments = rows_.items();
  if (!shuffle_ || segments.empty()) {
    for (size_t i = 0; i <= segments.size(); ++i) window_starts_.push_back(rows_.start(i));
    return;
  }
  int64_t total = 0;
  for (const Segment& segment : segments) {
    const Schedule::Batch& batch = schedule.batches[segment.batch];
    total = Add(
        total, schedule.buffer_counts_rows ? segment.rows * batch.rows / batch.kept : batch.*bytes);
  }
  const size_t count = std::clamp<size_t>((total + window - 1) / window, 1, segments.size());
  std::vector<std::vector<Segment>> windows(count);
  for (size_t i = 0; i < segments.size(); ++i) {
    windows[Permutation(count, Mix(~seed_, i / count))(i % count)].push_back(segments[i]);
  }
  rows_ = {};
  window_starts_.push_back(0);
  for (const std::vector<Segment>& each : windows) {
    for (const Segment& segment : each) rows_.Append(segment);
    window_starts_.push_back(rows_.rows());
  }
}

void Order::CutIntoRuns(const LaneShape& shape) {
  run_rows_ = shape.run_rows;
  if (!shuffle_ || rows() == 0) return;
  streams_ = std::clamp<int64_t>(rows() / run_rows_, 1, shape.streams);
  shift_ = static_cast<int64_t>(Mix(~seed_, 1) % rows());
  // Streams whose length is a multiple of the runs' would all need a new run at the same step.
  const int64_t length = rows() / streams_;
  for (int64_t less = 1; streams_ > 1 && less <= std::min<int64_t>(shape.run_rows / 4, 2); ++less) {
    if (std::gcd(length, shape.run_rows - less) < std::gcd(length, run_rows_)) {
      run_rows_ = shape.run_rows - less;
    }
  }
  // A short run that gives a batch one row at most gains nothing from another order. As it lies,
  // a pass that starts inside it need not fetch the rows before.
  constexpr int64_t kShortRun = 64;
  permutes_pieces_ = run_rows_ > kShortRun || (run_rows_ > 1 && streams_ < shape.rows_in_step);
}

Piece Order::PieceAt(int64_t position) const {
  const int64_t round = position / streams_;
  int64_t row = position;  // In `rows_`.
  int64_t before = 0;      // The piece's rows before that one, and from it on.
  int64_t after = 0;
  int64_t name = 0;
  if (run_rows_ == 0) {
    const auto next = std::upper_bound(window_starts_.begin(), window_starts_.end(), position);
    before = position - next[-1];
    after = *next - position;
    name = next - window_starts_.begin() - 1;
  } else {
    const int64_t stream = position % streams_;
    const int64_t longer = rows() % streams_;  // So many streams have one more row.
    const int64_t length = rows() / streams_ + (stream < longer ? 1 : 0);
    const int64_t start = stream * (rows() / streams_) + std::min(stream, longer);
    const int64_t place = (shift_ + start + round) % rows();
    const int64_t offset = place % run_rows_;
    int64_t run = place / run_rows_;
    if (const int64_t whole = rows() / run_rows_; shuffle_ && run < whole) {
      run = static_cast<int64_t>(Permutation(whole, Mix(~seed_, 0))(run));
    }
    row = run * run_rows_ + offset;
    before = std::min(offset, round);
    after = std::min({run_rows_ - offset, rows() - place, length - round});
    name = row - before;
  }
  if (!permutes_pieces_) return {round, rows_.Slice(row, row + after), std::nullopt};
  Piece piece{round - before, rows_.Slice(row - before, row + after),
              Permutation(before + after, Mix(seed_, name))};
  // A pass that starts here fetches only the rows that are left, if that is worth a request each.
  const bool is_worth_it = row_bytes_ >= 8 * kWideRow || (row_bytes_ >= kWideRow && after < before);
  if (before == 0 || !is_worth_it) return piece;
  Segments left;
  for (int64_t i = before; i < before + after; ++i) {
    const auto drawn = static_cast<int64_t>((*piece.order)(i));
    left.Append(piece.rows.Slice(drawn, drawn + 1).items()[0]);
  }
  return {round, std::move(left), std::nullopt};
}

}  // namespace tf_arrow
