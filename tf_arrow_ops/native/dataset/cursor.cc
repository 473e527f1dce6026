#include "tf_arrow_ops/native/dataset/cursor.h"

#include <algorithm>
#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "common/events.h"
#include "tf_arrow_ops/native/source/python_host.h"

namespace tf_arrow {
namespace {

bool IsNewToThisProcess(const std::string& place) {
  static auto& mutex = *new std::mutex;
  static auto& places = *new std::set<std::string>;
  const std::lock_guard lock(mutex);
  return places.insert(place).second;
}

}  // namespace

Cursor::Cursor(const std::shared_ptr<const Plan>& plan, std::unique_ptr<Walk> walk,
               const Options& options)
    : plan_(plan),
      walk_(std::move(walk)),
      options_(options),
      read_ahead_(plan, *walk_, options.shuffled),
      next_step_(options.first_step) {}

const std::vector<Rows>& Cursor::Read(int64_t step) {
  next_step_ = step + 1;
  rows_.clear();
  std::vector<Loss> losses;
  for (const Pick& pick : read_ahead_.Advance(step)) {
    const ReadAhead::Held& held = read_ahead_.Get(pick.extent);
    seen_rows_ += pick.count;
    if (held.chunk != nullptr) {
      rows_.push_back({held.chunk, held.shift + pick.row, pick.count});
    } else {
      AppendPieces(*held.portion, held.extent.start + pick.row, pick.count, losses);
    }
  }
  if (!losses.empty()) Skip(losses);
  return rows_;
}

void Cursor::AppendPieces(const Portion& portion, int64_t start, int64_t count,
                          std::vector<Loss>& losses) {
  for (const Portion::Piece& piece : portion.pieces) {
    const int64_t some = std::min(count, piece.end - start);
    if (some <= 0) continue;
    if (piece.chunk) {
      rows_.push_back({piece.chunk.get(), start - piece.chunk->first_row, some});
    } else if (options_.skip_damage && piece.failure.code() == Code::kDataLoss) {
      losses.push_back({portion.batch, some, piece.failure});
    } else {
      throw Error(piece.failure);
    }
    start += some;
    count -= some;
  }
}

void Cursor::Skip(const std::vector<Loss>& losses) {
  int64_t lost = 0;
  for (const Loss& loss : losses) {
    lost += loss.rows;
    if (!first_damaged_) first_damaged_ = loss.batch;
    has_spread_ = has_spread_ || loss.batch != first_damaged_;
    const Plan::Batch& batch = plan_->batches[loss.batch];
    const FileVersion& file = plan_->files[batch.file].version;
    if (IsNewToThisProcess(Join(file.path, file.etag, batch.stored.block.offset, batch.request))) {
      WarnInPython(Join(options_.follows_error
                            ? "Rows that cannot be read are left out if the error is ignored: "
                            : "Skipping rows that cannot be read: ",
                        loss.cause.message()));
    }
    const int64_t now = tf_ingest::NowNanos();
    tf_ingest::Emit({tf_ingest::EventKind::kArrowSkip, false, file.path.data(), file.path.size(),
                     batch.stored.block.offset, static_cast<uint64_t>(loss.rows), file.size, now,
                     now});
  }
  lost_rows_ += lost;
  const int64_t of_rows = std::max(options_.pass_rows, seen_rows_);
  const auto most = static_cast<int64_t>(options_.most_lost_share * static_cast<double>(of_rows));
  if (lost_rows_ > most && has_spread_) {
    Corrupt(lost_rows_, " of ", of_rows, " rows cannot be read, and on_error='skip' allows ", most,
            ". `python -m tf_arrow_ops verify` names the damaged files. The last was ",
            losses.back().cause.message());
  }
  if (options_.keep == Keep::kSize) Replace(losses[0].batch, lost);
  if (options_.keep == Keep::kOneRow && rows_.empty()) Replace(losses[0].batch, 1);
}

// With the step's own rows or, if it has none, with those of the next batch that has some.
void Cursor::Replace(size_t batch, int64_t count) {
  for (size_t i = 1; rows_.empty(); ++i) {
    if (i > plan_->batches.size()) Corrupt("no row of the dataset can be read");
    stand_in_ = read_ahead_.LoadNow((batch + i) % plan_->batches.size(), count);
    std::vector<Loss> losses;
    AppendPieces(*stand_in_, 0, std::min(count, stand_in_->rows), losses);
    for (const Rows& some : rows_) count -= some.count;
  }
  for (size_t i = 0; count > 0; ++i) {
    rows_.push_back({rows_[i].chunk, rows_[i].start, std::min(count, rows_[i].count)});
    count -= rows_.back().count;
  }
}

}  // namespace tf_arrow
