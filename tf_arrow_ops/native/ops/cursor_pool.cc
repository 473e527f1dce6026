#include "tf_arrow_ops/native/ops/cursor_pool.h"

#include "tf_arrow_ops/native/schedule/lane_walk.h"

namespace tf_arrow {
namespace {

constexpr size_t kMaxCursors = 4;
// One that nobody has used for so many steps was abandoned, as by take(n).repeat(). It is also as
// far as one jumps: a new cursor fetches nothing that lies between.
constexpr int kMaxIdleSteps = 64;
constexpr double kMostLostShare = 0.05;

}  // namespace

void CursorPool::Read(const Place& place,
                      const std::function<void(const std::vector<Rows>&)>& use) {
  std::list<Entry> taken = Take(place);
  if (taken.empty()) taken.push_back({place.pass, Start(place, false)});
  Entry& entry = taken.front();
  if (entry.reported_damage && entry.cursor->next_step() == place.batch) {
    entry.cursor.reset();
    entry.cursor = Start(place, true);
    entry.is_ignoring = true;
  }
  entry.reported_damage = false;
  bool is_read = false;
  const Status outcome = Caught([&] {
    const std::vector<Rows>& rows = entry.cursor->Read(place.batch);
    is_read = true;
    if (rows.empty() && entry.is_ignoring)
      Corrupt("all rows of step ", place.batch, " are damaged");
    use(rows);
  });
  entry.reported_damage = !is_read && outcome.code() == Code::kDataLoss &&
                          !schedule_->skip_damage && !entry.is_ignoring;
  if (!entry.cursor->finished()) Keep(taken);  // After an error too: it may be ignored.
  ThrowIfError(outcome);
}

std::unique_ptr<Cursor> CursorPool::Start(const Place& place, bool is_ignoring) const {
  Cursor::Options options;
  options.first_step = place.batch;
  options.shuffled = schedule_->shuffle;
  options.skip_damage = schedule_->skip_damage || is_ignoring;
  options.follows_error = is_ignoring;
  options.most_lost_share = is_ignoring ? 1 : kMostLostShare;
  for (const Schedule::Source& source : schedule_->sources) options.pass_rows += source.kept;
  options.pass_rows /= std::max<int64_t>(place.pass.workers, 1);
  if (schedule_->keeps_every_step) options.keep = Cursor::Keep::kOneRow;
  if (schedule_->drop_remainder) options.keep = Cursor::Keep::kSize;
  const auto start = is_ignoring && !schedule_->drop_remainder ? StartWalkWithArrears : StartWalk;
  return std::make_unique<Cursor>(plan_, start(schedule_, place.pass, place.batch), options);
}

std::list<CursorPool::Entry> CursorPool::Take(const Place& place) {
  const std::lock_guard lock(mutex_);
  auto best = idle_.end();
  int64_t best_jump = kMaxIdleSteps;
  for (auto entry = idle_.begin(); entry != idle_.end(); ++entry) {
    const int64_t jump = place.batch - entry->cursor->next_step();
    if (entry->pass == place.pass && jump >= 0 && jump <= best_jump) {
      best = entry;
      best_jump = jump;
    }
  }
  std::list<Entry> taken;
  if (best != idle_.end()) taken.splice(taken.end(), idle_, best);
  return taken;
}

// Leaves the evicted one, if any, in `entry`, to be destroyed outside the lock.
void CursorPool::Keep(std::list<Entry>& entry) {
  const std::lock_guard lock(mutex_);
  idle_.splice(idle_.end(), entry);
  const bool is_same_oldest = idle_.size() > 1 && oldest_ == &idle_.front();
  oldest_idle_steps_ = is_same_oldest ? oldest_idle_steps_ + 1 : 0;
  oldest_ = &idle_.front();
  if (idle_.size() > kMaxCursors || oldest_idle_steps_ > kMaxIdleSteps) {
    entry.splice(entry.end(), idle_, idle_.begin());
    oldest_ = nullptr;
  }
}

}  // namespace tf_arrow
