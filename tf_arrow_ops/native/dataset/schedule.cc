#include "tf_arrow_ops/native/dataset/schedule.h"

#include <algorithm>
#include <functional>
#include <queue>

#include "tf_arrow_ops/native/base/attribute.h"
#include "tf_arrow_ops/native/base/limits.h"
#include "tf_arrow_ops/native/dataset/permutation.h"

namespace tf_arrow {
namespace {

// Each stored batch goes to the worker with the fewest rows so far. That deals equal batches in
// turn, so every worker sees every part of sorted data.
std::vector<std::vector<Piece>> DealToWorkers(const Schedule& schedule, size_t workers) {
  std::vector<std::vector<Piece>> shares(std::min(workers, schedule.batches.size()));
  using Load = std::pair<int64_t, size_t>;
  std::priority_queue<Load, std::vector<Load>, std::greater<>> loads;
  for (size_t worker = 0; worker < shares.size(); ++worker) loads.emplace(0, worker);
  for (size_t i = 0; i < schedule.batches.size(); ++i) {
    const auto [rows, worker] = loads.top();
    loads.pop();
    shares[worker].push_back({i, 0, schedule.batches[i].rows});
    loads.emplace(rows + schedule.batches[i].rows, worker);
  }
  return shares;
}

std::vector<Piece> Share(const Schedule& schedule, int64_t worker, int64_t workers) {
  if (worker < 0 || worker >= workers) {
    Fail(Code::kInvalidArgument, "there is no worker ", worker, " among ", workers);
  }
  std::vector<std::vector<Piece>> shares = DealToWorkers(schedule, workers);
  if (!schedule.equal_steps && static_cast<int64_t>(shares.size()) == workers) {
    return std::move(shares[worker]);
  }
  // Lay the shares end to end, and cut by rows. Only the batch at a cut is read by two workers.
  int64_t total = 0;
  for (const Schedule::Batch& batch : schedule.batches) total += batch.rows;
  const int64_t each = total / workers;
  const int64_t spare = schedule.equal_steps ? 0 : total % workers;
  const int64_t from = worker * each + std::min(worker, spare);
  const int64_t to = from + each + (worker < spare ? 1 : 0);
  std::vector<Piece> pieces;
  int64_t row = 0;
  for (const std::vector<Piece>& share : shares) {
    for (const Piece& piece : share) {
      const int64_t start = std::max(from, row);
      const int64_t end = std::min(to, row + piece.rows);
      if (start < end) pieces.push_back({piece.index, start - row, end - start});
      row += piece.rows;
    }
  }
  std::sort(pieces.begin(), pieces.end(),
            [](const Piece& a, const Piece& b) { return a.index < b.index; });
  return pieces;
}

}  // namespace

Schedule Schedule::Read(std::string_view attribute) {
  UnmarkedReader wire(attribute);
  Schedule schedule{wire.Integer(0, kMaxLength), wire.Flag(), wire.Flag(), wire.Flag(), wire.Flag(),
                    wire.Integer(1, kMaxLength), {}};
  schedule.batches.resize(wire.Count());
  for (Batch& batch : schedule.batches) {
    batch = {wire.Integer(1, kMaxBatchRows), wire.Integer(0, kMaxLength)};
  }
  return schedule;
}

Epoch::Epoch(const Schedule& schedule, const EpochKey& key)
    : batch_size_(schedule.batch_size),
      drop_remainder_(schedule.drop_remainder),
      seed_(Mix(Mix(0, key.seed), key.worker)),
      pieces_(Share(schedule, key.worker, key.workers)) {
  if (schedule.shuffle && !pieces_.empty()) DealIntoWindows(schedule);
  row_starts_.push_back(0);
  for (const Piece& piece : pieces_) row_starts_.push_back(row_starts_.back() + piece.rows);
}

// With W windows, each W neighbouring pieces go one to a window, in a random order. Every window
// so samples the whole share evenly, which matters most when the data is sorted by class.
void Epoch::DealIntoWindows(const Schedule& schedule) {
  int64_t total = 0;
  for (const Piece& piece : pieces_) {
    total =
        Add(total, schedule.window_counts_rows ? piece.rows : schedule.batches[piece.index].bytes);
  }
  const size_t count = std::clamp<size_t>((total + schedule.window_size - 1) / schedule.window_size,
                                          1, pieces_.size());
  std::vector<std::vector<Piece>> windows(count);
  for (size_t i = 0; i < pieces_.size(); ++i) {
    windows[Permutation(count, Mix(~seed_, i / count))(i % count)].push_back(pieces_[i]);
  }
  pieces_.clear();
  window_starts_.push_back(0);
  for (const std::vector<Piece>& window : windows) {
    int64_t bytes = 0;
    for (const Piece& piece : window) bytes = Add(bytes, schedule.batches[piece.index].bytes);
    window_bytes_ = std::max(window_bytes_, bytes);
    pieces_.insert(pieces_.end(), window.begin(), window.end());
    window_starts_.push_back(pieces_.size());
  }
}

int64_t Epoch::steps() const {
  if (batch_size_ == 0) return static_cast<int64_t>(pieces_.size());
  return (row_starts_.back() + (drop_remainder_ ? 0 : batch_size_ - 1)) / batch_size_;
}

std::pair<int64_t, int64_t> Epoch::RowRange(int64_t step) const {
  if (step < 0 || step >= steps()) {
    Fail(Code::kInvalidArgument, "there is no step ", step, " in an epoch of ", steps());
  }
  if (batch_size_ == 0) return {row_starts_[step], row_starts_[step + 1]};
  return {step * batch_size_, std::min((step + 1) * batch_size_, row_starts_.back())};
}

// Without branches, which a shuffled order would mispredict half the time.
size_t Epoch::PieceAt(int64_t row, size_t first, size_t last) const {
  for (size_t count = last - first; count > 1; count -= count / 2) {
    first += row_starts_[first + count / 2] <= row ? count / 2 : 0;
  }
  return first;
}

size_t Epoch::WindowAt(int64_t row) const {
  const size_t piece = PieceAt(row, 0, pieces_.size());
  return std::upper_bound(window_starts_.begin(), window_starts_.end(), piece) -
         window_starts_.begin() - 1;
}

std::pair<size_t, size_t> Epoch::PiecesOf(int64_t step) const {
  const auto [from, to] = RowRange(step);
  if (window_starts_.empty()) {
    return {PieceAt(from, 0, pieces_.size()), PieceAt(to - 1, 0, pieces_.size()) + 1};
  }
  return {window_starts_[WindowAt(from)], window_starts_[WindowAt(to - 1) + 1]};
}

std::vector<Piece> Epoch::RowsOf(int64_t step) const {
  auto [row, end] = RowRange(step);
  std::vector<Piece> rows;
  if (window_starts_.empty()) {
    for (size_t i = PieceAt(row, 0, pieces_.size()); row < end; row = row_starts_[++i]) {
      rows.push_back(
          {i, pieces_[i].start + row - row_starts_[i], std::min(end, row_starts_[i + 1]) - row});
    }
    return rows;
  }
  // A batch whose columns take no bytes can claim any number of rows.
  if (batch_size_ == 0) Allowance(window_bytes_).Spend((end - row) * int64_t{sizeof(Piece)});
  rows.reserve(end - row);
  for (size_t window = WindowAt(row); row < end; ++window) {
    const size_t first = window_starts_[window];
    const size_t last = window_starts_[window + 1];
    const int64_t base = row_starts_[first];
    const Permutation order(row_starts_[last] - base, Mix(seed_, window));
    for (; row < std::min(end, row_starts_[last]); ++row) {
      const int64_t drawn = base + static_cast<int64_t>(order(row - base));
      const size_t i = PieceAt(drawn, first, last);
      rows.push_back({i, pieces_[i].start + drawn - row_starts_[i], 1});
    }
  }
  return rows;
}

}  // namespace tf_arrow
