#include "tf_arrow_ops/native/schedule/lanes.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <queue>

#include "tf_arrow_ops/native/base/limits.h"

namespace tf_arrow {
namespace {

constexpr int64_t kMostWorkers = 1 << 24;

int64_t Scale(int64_t value, int64_t times, int64_t over) {
  __extension__ using Wide = __int128;
  return static_cast<int64_t>(Wide{value} * times / over);
}

// What a lone worker holds at the least: in each lane, a batch that cannot be read in parts.
double LeastMemory(const Schedule& schedule, int64_t lanes) {
  double memory = 0;
  for (const Schedule::Source& source : schedule.sources) {
    double largest = 0;
    double total = 0;
    for (size_t i = source.first; i < source.last; ++i) {
      if (schedule.batches[i].divisible) continue;
      const auto bytes = static_cast<double>(schedule.batches[i].bytes);
      largest = std::max(largest, bytes);
      total += bytes;
    }
    memory += std::min(total, largest * static_cast<double>(lanes));
  }
  return memory;
}

// A number of workers that divides this shares no lane, and so fetches nothing twice.
int64_t CountLanes(const Schedule& schedule, int64_t global_batch) {
  const auto fits = [&](int64_t lanes, int64_t bytes) {
    const int64_t allowed = std::max(bytes, schedule.buffer_counts_rows ? 0 : schedule.buffer);
    return LeastMemory(schedule, lanes) <= static_cast<double>(allowed);
  };
  int64_t lanes = std::gcd(global_batch, int64_t{64});
  while (lanes > 1 && !fits(lanes, int64_t{2} << 30)) lanes /= 2;
  for (int64_t odd = (256 / lanes - 1) | 1; odd > 1; odd -= 2) {
    if (global_batch % odd == 0 && fits(lanes * odd, 512 << 20)) return lanes * odd;
  }
  return lanes;
}

}  // namespace

Lanes::Lanes(const Schedule& schedule, const Pass& pass) : schedule_(schedule), pass_(pass) {
  if (pass.worker < 0 || pass.worker >= pass.workers || pass.workers > kMostWorkers) {
    Fail(Code::kInvalidArgument, "there is no worker ", pass.worker, " among ", pass.workers);
  }
  if (pass.fold < 1 || pass.phase < 0 || pass.phase >= pass.fold ||
      (pass.fold > 1 && (pass.fold != pass.workers || schedule.batch_size < pass.fold))) {
    Fail(Code::kInvalidArgument, "a batch cannot be ", pass.fold, " steps from step ", pass.phase);
  }
  if (pass.is_from_0_1 && (schedule.endless || schedule.split || pass.fold > 1)) {
    Fail(Code::kFailedPrecondition,
         "the checkpoint does not fit this dataset: 0.1.0 made it, with no split or weights");
  }
  // A batch larger than all the data behaves the same at any size.
  width_ = batch_ = std::min(schedule.batch_size / pass.fold, (int64_t{1} << 61) / pass.workers);
  count_ = pass.workers;
  mine_ = {pass.worker, pass.worker + 1};
  const int64_t global_batch = batch_ * pass.workers;
  if (schedule.endless && global_batch > kMaxBatchRows) {
    Fail(Code::kInvalidArgument, "a mixture's global batch holds at most ", kMaxBatchRows, " rows");
  }
  // Workers that shuffle differently must not share a lane.
  if (schedule.equal_steps && !pass.is_from_0_1 && (schedule.seeded || !schedule.shuffle)) {
    sharing_ = count_ = CountLanes(schedule, global_batch);
    width_ = global_batch / count_;
    mine_ = {pass.worker * batch_ / width_, ((pass.worker + 1) * batch_ - 1) / width_ + 1};
  }
  for (const Schedule::Source& source : schedule.sources) {
    if (schedule.endless && source.kept == 0) {
      Fail(Code::kInvalidArgument, "a source of the mixture has no rows");
    }
    Deal(source);
  }
  steps_ = CountSteps();
}

// Each stored batch goes to the pile with the fewest rows so far. That deals equal batches in turn,
// so every lane sees every part of sorted data.
void Lanes::Deal(const Schedule::Source& source) {
  std::vector<std::vector<Segment>> piles(std::min<size_t>(count_, source.last - source.first));
  using Load = std::pair<int64_t, size_t>;
  std::priority_queue<Load, std::vector<Load>, std::greater<>> loads;
  for (size_t pile = 0; pile < piles.size(); ++pile) loads.emplace(0, pile);
  for (size_t i = source.first; i < source.last; ++i) {
    const int64_t kept = schedule_.batches[i].kept;
    if (kept == 0) continue;
    const auto [rows, pile] = loads.top();
    loads.pop();
    piles[pile].push_back({i, 0, kept});
    loads.emplace(rows + kept, pile);
  }
  Segments& layout = layouts_.emplace_back();
  std::vector<int64_t> starts{0};
  for (const std::vector<Segment>& pile : piles) {
    for (const Segment& segment : pile) layout.Append(segment);
    if (!pile.empty()) starts.push_back(layout.rows());
  }
  if (!schedule_.equal_steps && !schedule_.endless &&
      static_cast<int64_t>(starts.size()) == count_ + 1) {
    pile_starts_ = std::move(starts);
  }
}

int64_t Lanes::CountSteps() {
  const int64_t global_batch = batch_ * pass_.workers;
  if (schedule_.endless) return std::min(kEndless, (int64_t{1} << 61) / global_batch);
  const bool keeps_remainder = !schedule_.drop_remainder;
  if (schedule_.equal_steps) {
    const int64_t rows = layouts_[0].rows();
    return rows / global_batch + (keeps_remainder && rows % global_batch >= pass_.workers ? 1 : 0);
  }
  share_ = RowsOf(0, pass_.worker, 0);
  if (batch_ == 0) return static_cast<int64_t>(share_.items().size());
  return (share_.rows() + (keeps_remainder ? batch_ - 1 : 0)) / batch_;
}

int64_t Lanes::Batches(int64_t phase) const {
  const bool only_whole = schedule_.drop_remainder || schedule_.endless;
  return std::max<int64_t>(steps_ - phase + (only_whole ? 0 : pass_.fold - 1), 0) / pass_.fold;
}

Span Lanes::Edges(size_t source, int64_t lane, int64_t epoch) const {
  if (!pile_starts_.empty()) return {pile_starts_[lane], pile_starts_[lane + 1]};
  const int64_t rows = layouts_[source].rows();
  const auto edge = [&](int64_t lanes) {
    if (schedule_.equal_steps && !schedule_.endless) {
      return pass_.is_from_0_1 ? rows / count_ * lanes : Scale(rows, lanes, count_);
    }
    // As if the rows of all epochs were dealt to the lanes one at a time.
    const auto dealt = [&](int64_t all) {
      return all / count_ * lanes + std::min(all % count_, lanes);
    };
    return dealt((epoch + 1) * rows) - dealt(epoch * rows);
  };
  return {edge(lane), edge(lane + 1)};
}

Segments Lanes::RowsOf(size_t source, int64_t lane, int64_t epoch) const {
  const auto [from, to] = Edges(source, lane, epoch);
  return layouts_[source].Slice(from, to).InStoredOrder();
}

int64_t Lanes::EpochAt(size_t source, int64_t lane, int64_t position) const {
  return (position * count_ + lane) / layouts_[source].rows();
}

int64_t Lanes::EpochStart(size_t source, int64_t lane, int64_t epoch) const {
  return (epoch * layouts_[source].rows() + count_ - 1 - lane) / count_;
}

Span Lanes::SlotsOf(int64_t lane) const {
  const int64_t first = pass_.worker * batch_ - lane * width_;
  return {std::max<int64_t>(first, 0), std::min(first + batch_, width_)};
}

Span Lanes::PositionsOf(int64_t lane, int64_t step) const {
  if (batch_ == 0) return {share_.start(step), share_.start(step + 1)};
  const int64_t base = step * width_;
  if (!schedule_.equal_steps) return {base, std::min(base + width_, share_.rows())};
  const auto [from, to] = SlotsOf(lane);
  const int64_t global_batch = batch_ * pass_.workers;
  const int64_t left = Edges(0, count_ - 1, 0).second - step * global_batch;
  if (left >= global_batch) return {base + from, base + to};
  // The last rows are spread evenly over the slots, so any number of workers gets equal parts.
  const auto before = [&](int64_t slot) { return Scale(lane * width_ + slot, left, global_batch); };
  return {base + before(from) - before(0), base + before(to) - before(0)};
}

int64_t Lanes::StepAt(int64_t position) const {
  return batch_ == 0 ? static_cast<int64_t>(share_.Find(position)) : position / width_;
}

}  // namespace tf_arrow
