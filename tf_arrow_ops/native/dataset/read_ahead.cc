#include "tf_arrow_ops/native/dataset/read_ahead.h"

#include <sched.h>

#include <algorithm>

#include "common/events.h"
#include "tf_arrow_ops/native/base/limits.h"
#include "tf_arrow_ops/native/source/transfer.h"

namespace tf_arrow {
namespace {

// Small portions go to a thread this much at a time, which makes it, a request or a mapping worth
// its cost.
constexpr int64_t kTaskBytes = 4 << 20;
// So that empty or tiny portions do not all start at once.
constexpr int64_t kLeastBytes = 32 << 10;
// How many may start before it is known how much they grow.
constexpr size_t kUnmeasuredPortions = 4;

size_t LocalThreads() {
  cpu_set_t cores;
  const int count =
      sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
  return std::clamp(count, 4, 16);
}

// Arrow files on S3 need no thread to wait for them. What Python fetches does.
size_t ThreadsFor(const Plan& plan) {
  const bool waits = std::any_of(plan.files.begin(), plan.files.end(), [](const Plan::File& file) {
    return !file.version.is_local() && !(file.version.is_s3() && file.request.is_null());
  });
  return waits ? 32 : LocalThreads();
}

int64_t BudgetFor(const Plan& plan) {
  const bool remote = std::any_of(plan.files.begin(), plan.files.end(),
                                  [](const Plan::File& file) { return !file.version.is_local(); });
  return remote ? 112 << 20 : static_cast<int64_t>(LocalThreads()) * (8 << 20);
}

}  // namespace

ReadAhead::ReadAhead(std::shared_ptr<const Plan> plan, Walk& walk, bool shuffled)
    : plan_(std::move(plan)),
      walk_(walk),
      loader_(std::make_shared<Loader>(plan_, shuffled)),
      budget_bytes_(BudgetFor(*plan_)),
      workers_(ThreadsFor(*plan_)) {
  if (!walk_.NextExtent(&next_.emplace())) next_.reset();
}

ReadAhead::~ReadAhead() {
  while (!coming_.empty()) PopComing();
}

bool ReadAhead::IsSliced(size_t batch) const {
  const Plan::File& file = FileOf(batch);
  return file.request.is_null() && !file.compressed && file.columns->can_slice;
}

int64_t ReadAhead::Estimate(size_t batch, int64_t rows) const {
  const Plan::Batch& planned = plan_->batches[batch];
  const double part =
      IsSliced(batch) ? static_cast<double>(rows) / static_cast<double>(planned.stored.rows) : 1;
  return static_cast<int64_t>(part * static_cast<double>(planned.bytes));
}

ReadAhead::Held& ReadAhead::TakeNext() {
  endings_.emplace(next_->last_step, next_number_);
  Held& held = held_[next_number_++];
  held.extent = *next_;
  if (!walk_.NextExtent(&*next_)) next_.reset();
  return held;
}

void ReadAhead::Launch(const std::vector<Held*>& extents) {
  Portions portions;
  int64_t bytes = 0;
  const auto flush = [&] {
    if (!portions.empty()) workers_.Add(loader_->TaskFor(std::exchange(portions, {})));
    bytes = 0;
  };
  for (Held* held : extents) {
    const Extent& extent = held->extent;
    const bool is_sliced = IsSliced(extent.batch);
    if (const auto known = whole_.find(extent.batch); known != whole_.end()) {
      held->portion = known->second.first.lock();
      held->task = known->second.second;
      if (held->portion) continue;
    }
    held->portion = std::make_shared<Portion>();
    Portion& portion = *held->portion;
    portion.batch = extent.batch;
    portion.start = is_sliced ? extent.start : 0;
    portion.rows = is_sliced ? extent.rows : plan_->batches[extent.batch].stored.rows;

    // A task's portions are read in turn, so those that wait for a network get a task each.
    const int64_t more = std::max(Estimate(portion.batch, portion.rows),
                                  plan_->batches[portion.batch].stored.block.metadata_bytes);
    const auto is_local = [&](const Portion& each) {
      return FileOf(each.batch).version.is_local() && FileOf(each.batch).request.is_null();
    };
    if (!portions.empty() &&
        (bytes + more > kTaskBytes || !((is_local(portion) && is_local(*portions.back())) ||
                                        loader_->Adjoin(*portions.back(), portion)))) {
      flush();
    }
    portions.push_back(held->portion);
    bytes += more;
    held->task = workers_.next_number();
    if (!is_sliced) whole_[extent.batch] = {held->portion, held->task};
  }
  flush();
}

void ReadAhead::LaunchComing() {
  std::vector<Held*> extents;
  // With less room, tasks would be too small.
  const int64_t limit = coming_bytes_ + kTaskBytes <= budget_bytes_ ? budget_bytes_ : 0;
  // A step that takes from two windows holds both, so a third waits for the next step.
  const bool frees_memory = !endings_.empty() && endings_.top().first <= step_;
  while (next_) {
    const bool may_exceed = !frees_memory || next_->first_step <= step_ + 1;
    const Plan::File& file = FileOf(next_->batch);
    const bool may_grow = file.compressed || !file.request.is_null();
    if (may_grow && !growth_ && coming_.size() >= kUnmeasuredPortions) break;
    // The extents that begin together, as a window's do, must all be there by then.
    const bool is_next_needed =
        may_exceed && (coming_.empty() || next_->first_step == coming_.front().first_step);
    if (!is_next_needed && coming_bytes_ >= limit) break;
    const double grown = static_cast<double>(Estimate(next_->batch, next_->rows)) *
                         (may_grow ? growth_.value_or(1) : 1);
    const auto bytes = static_cast<int64_t>(std::clamp<double>(grown, kLeastBytes, kMaxLength));
    const bool reserves = file.version.is_s3() && coming_bytes_ < budget_bytes_;
    if (reserves && !S3Table().reserve(bytes, coming_.empty())) break;
    coming_.push_back({next_->first_step, bytes, reserves});
    coming_bytes_ += bytes;
    extents.push_back(&TakeNext());
  }
  Launch(extents);
}

void ReadAhead::PopComing() {
  if (coming_.front().is_reserved) S3Table().release(coming_.front().bytes);
  coming_bytes_ -= coming_.front().bytes;
  coming_.pop_front();
}

const std::vector<Pick>& ReadAhead::Advance(int64_t step) {
  step_ = step;
  while (!coming_.empty() && coming_.front().first_step <= step) PopComing();
  std::vector<Held*> due;
  while (next_ && next_->first_step <= step) {
    if (Held& held = TakeNext(); held.extent.last_step >= step) due.push_back(&held);
  }
  picks_.clear();
  walk_.PicksOf(step, &picks_);
  if (!due.empty()) {  // This step need not wait for what only later ones pick from.
    for (const Pick& pick : picks_) held_.at(pick.extent).is_picked = true;
    std::stable_partition(due.begin(), due.end(), [](const Held* held) { return held->is_picked; });
    Launch(due);
  }
  for (; !endings_.empty() && endings_.top().first < step; endings_.pop()) {
    const size_t batch = held_.extract(endings_.top().second).mapped().extent.batch;
    if (const auto known = whole_.find(batch);
        known != whole_.end() && known->second.first.expired()) {
      whole_.erase(known);
    }
  }
  LaunchComing();
  return picks_;
}

void ReadAhead::WaitFor(Held& held) {
  int64_t start_ns = tf_ingest::Tracing() ? tf_ingest::NowNanos() : 0;
  bool waited = workers_.WaitFor(held.task);
  held.is_ready = true;
  Portion& portion = *held.portion;
  for (const Range& range : std::exchange(portion.transferred, {})) {
    if (start_ns == 0) break;
    TraceS3Read(FileOf(portion.batch).version, range, start_ns, std::exchange(waited, false));
    start_ns = tf_ingest::NowNanos();
  }
  if (portion.pieces.size() > 1 || !portion.pieces[0].chunk) return;
  held.chunk = portion.pieces[0].chunk.get();
  held.shift = held.extent.start - held.chunk->first_row;
  if (IsSliced(portion.batch)) return;
  const bool is_first = !growth_;
  const int64_t estimate = Estimate(portion.batch, portion.rows);
  growth_ = estimate == 0 ? 1
                          : std::max(1.0, static_cast<double>(held.chunk->decoded_bytes) /
                                              static_cast<double>(estimate));
  if (is_first) LaunchComing();
}

const ReadAhead::Held& ReadAhead::Get(int64_t extent) {
  Held& held = held_.at(extent);
  if (!held.is_ready) WaitFor(held);
  return held;
}

std::shared_ptr<const Portion> ReadAhead::LoadNow(size_t batch, int64_t rows) {
  Held held;
  held.extent = {batch, 0, std::min(rows, plan_->batches[batch].stored.rows)};
  Launch({&held});
  WaitFor(held);
  return held.portion;
}

}  // namespace tf_arrow
