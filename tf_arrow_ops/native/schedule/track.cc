#include "tf_arrow_ops/native/schedule/track.h"

#include <algorithm>
#include <utility>

namespace tf_arrow {

Track::Track(const Setting& setting, int64_t position, Announce announce)
    : setting_(setting), announce_(std::move(announce)) {
  OpenEpoch(position);
}

void Track::OpenEpoch(int64_t position) {
  const auto& [schedule, lanes, pass, shape, source, lane] = setting_;
  int64_t epoch = 0;
  int64_t start = 0;
  uint64_t seed = Mix(Mix(0, pass.seed), lane);
  if (schedule.endless) {
    epoch = lanes.EpochAt(source, lane, position);
    start = lanes.EpochStart(source, lane, epoch);
    next_epoch_ = lanes.EpochStart(source, lane, epoch + 1);
    seed = Mix(Mix(seed, source), epoch);
  }
  Order order = pass.is_from_0_1 ? Order::Of0_1(schedule, lanes, pass)
                                 : Order(schedule, shape, lanes.RowsOf(source, lane, epoch), seed);
  const int64_t streams = order.streams();
  const int64_t end = std::min(position + streams, start + order.rows());
  for (; position < end; ++position) due_.push(position);
  epochs_.push_back({start, std::move(order), std::vector<std::list<Announced>>(streams)});
}

void Track::AnnounceNext() {
  if (due_.empty()) OpenEpoch(next_epoch_);
  const int64_t position = due_.top();
  due_.pop();
  Epoch& epoch = epochs_.back();
  const int64_t streams = epoch.order.streams();
  const int64_t stream = (position - epoch.start) % streams;
  Announced& announced = epoch.streams[stream].emplace_back();
  const Piece& piece = announced.piece = epoch.order.PieceAt(position - epoch.start);
  const int64_t after = epoch.start + (piece.first_round + piece.rows.rows()) * streams + stream;
  for (const Segment& segment : piece.rows.items()) {
    announced.homes.push_back(announce_(segment, position, after - streams));
  }
  if (after < epoch.start + epoch.order.rows()) due_.push(after);
}

void Track::AppendPicks(Span positions, std::vector<Pick>& picks) {
  auto [from, to] = positions;
  while (next() < to) AnnounceNext();
  while (from < to) {
    Epoch& epoch = epochs_.front();
    const int64_t end = std::min(to, epoch.start + epoch.order.rows());
    if (from < end) {
      AppendFrom(epoch, from - epoch.start, end - epoch.start, picks);
      from = end;
    } else {
      epochs_.pop_front();
    }
  }
}

void Track::AppendFrom(Epoch& epoch, int64_t from, int64_t to, std::vector<Pick>& picks) const {
  const int64_t streams = epoch.order.streams();
  int64_t stream = from % streams;
  int64_t round = from / streams;
  while (from < to) {
    std::list<Announced>& queue = epoch.streams[stream];
    while (round >= queue.front().piece.first_round + queue.front().piece.rows.rows()) {
      queue.pop_front();
    }
    const Piece& piece = queue.front().piece;
    const int64_t first = round - piece.first_round;
    const int64_t count = streams > 1 ? 1 : std::min(to - from, piece.rows.rows() - first);
    if (piece.order) {
      AppendPermuted(queue.front(), first, first + count, picks);
    } else {
      AppendInOrder(queue.front(), first, first + count, picks);
    }
    from += count;
    if (++stream == streams) {
      stream = 0;
      round += count;
    }
  }
}

Pick Track::PickOf(const Announced& announced, int64_t row) const {
  const Segments& rows = announced.piece.rows;
  const size_t index = rows.Find(row);
  const Segment& segment = rows.items()[index];
  const Home& home = announced.homes[index];
  row = setting_.schedule.StoredRow(segment.batch, segment.start + row - rows.start(index));
  return {home.extent, static_cast<int32_t>(row - home.start), 1};
}

void Track::AppendPermuted(const Announced& announced, int64_t from, int64_t to,
                           std::vector<Pick>& picks) const {
  Permutation::Block rows;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  for (; from < to; from += Permutation::kBlock) {
    const size_t count = std::min<size_t>(to - from, Permutation::kBlock);
    announced.piece.order->Fill(from, count, rows);
    for (size_t i = 0; i < count; ++i) {
      picks.push_back(PickOf(announced, static_cast<int64_t>(rows[i])));
    }
  }
}

// A shuffle's picks stay single rows, which a mixture deals out again.
void Track::AppendInOrder(const Announced& announced, int64_t from, int64_t to,
                          std::vector<Pick>& picks) const {
  const Schedule& schedule = setting_.schedule;
  const Segments& rows = announced.piece.rows;
  for (int64_t row = from; row < to;) {
    Pick pick = PickOf(announced, row);
    if (!schedule.shuffle && !schedule.split) {
      pick.count = static_cast<int32_t>(std::min(to, rows.start(rows.Find(row) + 1)) - row);
    }
    if (!schedule.shuffle && row > from && picks.back().extent == pick.extent &&
        picks.back().row + picks.back().count == pick.row) {
      picks.back().count += pick.count;
    } else {
      picks.push_back(pick);
    }
    row += pick.count;
  }
}

}  // namespace tf_arrow
