#include "tf_arrow_ops/native/schedule/lane_walk.h"

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "tf_arrow_ops/native/base/limits.h"
#include "tf_arrow_ops/native/schedule/mixture.h"
#include "tf_arrow_ops/native/schedule/track.h"

namespace tf_arrow {
namespace {

// Keeps these rows of the picks from `base` on.
void KeepRows(Span rows, size_t base, std::vector<Pick>& picks) {
  size_t kept = base;
  int64_t row = 0;
  for (size_t i = base; i < picks.size(); ++i) {
    const Pick pick = picks[i];
    const int64_t from = std::max(rows.first, row);
    const int64_t to = std::min(rows.second, row + pick.count);
    if (from < to) {
      picks[kept++] = {pick.extent, static_cast<int32_t>(pick.row + from - row),
                       static_cast<int32_t>(to - from)};
    }
    row += pick.count;
  }
  picks.resize(kept);
}

// A "batch" here is what the Walk calls a step: `fold` of the schedule's steps.
class LaneWalk final : public Walk {
 public:
  LaneWalk(std::shared_ptr<const Schedule> schedule, const Pass& pass, int64_t first)
      : schedule_(std::move(schedule)),
        pass_(pass),
        lanes_(*schedule_, pass),
        first_(first),
        batches_(lanes_.Batches(pass.phase)) {
    CheckBatch(first);
    if (pass.is_from_0_1) lanes_.SizeStepsLike(Order::Of0_1(*schedule_, lanes_, pass).segments());
    for (const Schedule::Batch& batch : schedule_->batches) {
      largest_bytes_ = std::max(largest_bytes_, batch.bytes);
    }
    for (size_t source = 0; source < schedule_->sources.size(); ++source) AddSource(source);
  }

  int64_t steps() const override { return batches_; }

  bool NextExtent(Extent* extent) override {
    while (announced_.empty()) {
      if (due_.empty()) return false;
      const size_t index = due_.top().second;
      due_.pop();
      feeds_[index].track->AnnounceNext();
      Enqueue(index);
    }
    *extent = announced_.front();
    announced_.pop_front();
    return true;
  }

  void PicksOf(int64_t batch, std::vector<Pick>* picks) override {
    CheckBatch(batch);
    const int64_t end = std::min(FirstStep(batch + 1), lanes_.steps());
    const auto [first_lane, last_lane] = lanes_.mine();
    for (int64_t step = FirstStep(batch); step < end; ++step) {
      for (int64_t lane = first_lane; lane < last_lane; ++lane) {
        if (schedule_->endless) {
          AppendMixed(lane, step, *picks);
        } else {
          const Span positions = lanes_.PositionsOf(lane, step);
          CheckCount(positions.second - positions.first);
          feeds_[lane - first_lane].track->AppendPicks(positions, *picks);
        }
      }
    }
  }

 private:
  struct Feed {
    std::optional<Portion> portion;  // In a mixture.
    std::optional<Track> track;
  };

  // A stored batch that several lanes or epochs pick from. It is loaded once and kept to the end.
  struct Kept {
    Segment rows;
    std::optional<Track::Home> home;
  };

  int64_t FirstStep(int64_t batch) const { return pass_.phase + batch * pass_.fold; }

  void CheckBatch(int64_t batch) const {
    if (batch < 0 || batch < first_ || batch >= batches_) {
      Fail(Code::kInvalidArgument, "there is no step ", batch, " in an epoch of ", batches_);
    }
  }

  // A batch whose columns take no bytes can claim any number of rows.
  void CheckCount(int64_t rows) const {
    if (schedule_->batch_size == 0 && (schedule_->shuffle || schedule_->split)) {
      Allowance(largest_bytes_).Spend(rows * int64_t{sizeof(Pick)});
    }
  }

  int64_t BatchAt(const Feed& feed, int64_t position) const {
    const int64_t step = feed.portion ? feed.portion->StepAt(position) : lanes_.StepAt(position);
    return (step - pass_.phase) / pass_.fold;
  }

  void AddSource(size_t source) {
    const LaneShape shape = ShapeOf(*schedule_, schedule_->sources[source], lanes_);
    const bool is_all_kept = shape.run_rows == 0 && ChooseKept(source, shape.fits);
    for (int64_t lane = lanes_.mine().first; lane < lanes_.mine().second; ++lane) {
      Feed& feed = feeds_.emplace_back();
      if (schedule_->endless) feed.portion.emplace(*schedule_, lanes_, source, lane);
      const int64_t step = FirstStep(first_);
      feed.track.emplace(
          Track::Setting{*schedule_, lanes_, pass_, shape, source, lane},
          feed.portion ? feed.portion->RowsBefore(step) : lanes_.PositionsOf(lane, step).first,
          [this, &feed](const Segment& segment, int64_t first, int64_t last) {
            return Announce(feed, segment, first, last);
          });
      if (!is_all_kept) Enqueue(feeds_.size() - 1);
    }
  }

  // True if that is all of the source, which then never has another extent to announce.
  bool ChooseKept(size_t source, bool fits) {
    const auto [first_lane, last_lane] = lanes_.mine();
    const Segments& layout = lanes_.layout(source);
    const int64_t first = lanes_.Edges(source, first_lane, 0).first;
    const int64_t last = lanes_.Edges(source, last_lane - 1, 0).second;
    const int64_t margin = schedule_->endless ? lanes_.count() : 0;  // For edges that move.
    const int64_t from = std::max<int64_t>(first - margin, 0);
    const Segments mine = layout.Slice(from, std::min(last + margin, layout.rows()));
    const auto batches = static_cast<int64_t>(layout.Slice(first, last).items().size());
    if (schedule_->endless && (fits || batches <= last_lane - first_lane)) {
      for (const Segment& segment : mine.items()) {
        kept_[segment.batch] = {segment, Add(segment, first_, batches_ - 1)};
      }
      return true;
    }
    for (int64_t lane = first_lane + 1; lane < last_lane; ++lane) {
      const int64_t edge = lanes_.Edges(source, lane, 0).first - from;
      const size_t index = mine.Find(edge);
      if (edge > mine.start(index) && edge < mine.rows()) {
        kept_[mine.items()[index].batch] = {mine.items()[index], std::nullopt};
      }
    }
    return false;
  }

  void Enqueue(size_t index) {
    const int64_t position = feeds_[index].track->next();
    if (position == Track::kNever) return;
    if (const int64_t batch = BatchAt(feeds_[index], position); batch < batches_) {
      due_.emplace(batch, index);
    }
  }

  Track::Home Announce(const Feed& feed, const Segment& segment, int64_t first, int64_t last) {
    const auto found = kept_.find(segment.batch);
    if (found == kept_.end()) {
      return Add(segment, BatchAt(feed, first), std::min(BatchAt(feed, last), batches_ - 1));
    }
    Kept& kept = found->second;
    if (!kept.home) kept.home = Add(kept.rows, BatchAt(feed, first), batches_ - 1);
    return *kept.home;
  }

  Track::Home Add(const Segment& segment, int64_t first_batch, int64_t last_batch) {
    const int64_t start = schedule_->StoredRow(segment.batch, segment.start);
    const int64_t last = schedule_->StoredRow(segment.batch, segment.start + segment.rows - 1);
    announced_.push_back({segment.batch, start, last + 1 - start, first_batch, last_batch});
    return {extents_++, start};
  }

  void AppendMixed(int64_t lane, int64_t step, std::vector<Pick>& picks) {
    const auto [first_lane, last_lane] = lanes_.mine();
    const size_t base = picks.size();
    for (size_t i = lane - first_lane; i < feeds_.size(); i += last_lane - first_lane) {
      const Portion& portion = *feeds_[i].portion;
      feeds_[i].track->AppendPicks({portion.RowsBefore(step), portion.RowsBefore(step + 1)}, picks);
    }
    if (schedule_->shuffle) {  // So that a part of the batch, as a replica gets, is a mixture too.
      const uint64_t seed = Mix(Mix(~pass_.seed, lane), step);
      for (size_t i = 1; base + i < picks.size(); ++i) {
        std::swap(picks[base + i], picks[base + ((Mix(seed, i) >> 32) * (i + 1) >> 32)]);
      }
    }
    const Span slots = lanes_.SlotsOf(lane);
    if (slots.second - slots.first < lanes_.width()) KeepRows(slots, base, picks);
  }

  const std::shared_ptr<const Schedule> schedule_;
  const Pass pass_;
  Lanes lanes_;
  const int64_t first_;
  const int64_t batches_;
  int64_t largest_bytes_ = 0;
  std::deque<Feed> feeds_;  // For each source, one for each of the worker's lanes.
  std::map<size_t, Kept> kept_;
  using Due = std::pair<int64_t, size_t>;  // The batch at which a feed needs its next piece.
  std::priority_queue<Due, std::vector<Due>, std::greater<>> due_;
  std::deque<Extent> announced_;
  int64_t extents_ = 0;
};

class WalkWithArrears final : public Walk {
 public:
  WalkWithArrears(std::unique_ptr<Walk> walk, int64_t first)
      : walk_(std::move(walk)), first_(first) {}

  int64_t steps() const override { return walk_->steps(); }

  bool NextExtent(Extent* extent) override {
    if (!walk_->NextExtent(extent)) return false;
    extent->first_step = std::max(extent->first_step, first_);
    extent->last_step = std::max(extent->last_step, first_);
    return true;
  }

  void PicksOf(int64_t step, std::vector<Pick>* picks) override {
    if (step == first_) walk_->PicksOf(step - 1, picks);
    walk_->PicksOf(step, picks);
  }

 private:
  const std::unique_ptr<Walk> walk_;
  const int64_t first_;
};

}  // namespace

std::unique_ptr<Walk> StartWalkWithArrears(std::shared_ptr<const Schedule> schedule,
                                           const Pass& pass, int64_t first) {
  return std::make_unique<WalkWithArrears>(StartWalk(std::move(schedule), pass, first - 1), first);
}

std::unique_ptr<Walk> StartWalk(std::shared_ptr<const Schedule> schedule, const Pass& pass,
                                int64_t first) {
  return std::make_unique<LaneWalk>(std::move(schedule), pass, first);
}

}  // namespace tf_arrow
