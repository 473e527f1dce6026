// The schedule's laws, on random indexes and arguments.

#include <map>
#include <random>
#include <set>

#include "gtest/gtest.h"
#include "tf_arrow_ops/native/schedule/follower.h"
#include "tf_arrow_ops/native/schedule/lanes.h"
#include "tf_arrow_ops/native/schedule/permutation.h"

namespace tf_arrow {
namespace {

using Steps = std::vector<std::vector<Row>>;

class Laws : public testing::Test {
 protected:
  int64_t Below(int64_t limit) { return static_cast<int64_t>(random_() % limit); }
  bool Coin() { return Below(2) == 0; }

  // Sizes range from what one window holds to rows that are read one at a time.
  void AddSource(Schedule& schedule, double weight) {
    const int64_t row_bytes = int64_t{1} << (Coin() ? 14 + Below(5) : Below(27));
    const bool divisible = Below(3) > 0;
    const size_t first = schedule.batches.size();
    const int64_t most_rows = 1 + Below(80);
    for (int64_t i = Below(30); i >= 0; --i) {
      const int64_t rows = 1 + Below(most_rows);
      schedule.batches.push_back({rows, rows * row_bytes, 0, divisible, Below(1 << 20)});
    }
    schedule.sources.push_back({first, schedule.batches.size(), weight, Below(4) == 0 ? 5.0 : 1});
    schedule.CountKeptRows();
  }

  Schedule Any() {
    Schedule schedule;
    schedule.batch_size = 1 + Below(20);
    schedule.shuffle = Below(4) > 0;
    schedule.seeded = true;
    schedule.buffer_counts_rows = Coin();
    schedule.buffer = 1 + Below(schedule.buffer_counts_rows ? 300 : 40 << 20);
    if (Below(8) == 0) schedule.split = Coin() ? most_ : few_;
    return schedule;
  }

  static Steps Follow(const Schedule& schedule, const Pass& pass, int64_t first = 0,
                      int64_t most = Lanes::kEndless) {
    const int64_t last = std::min(Lanes(schedule, pass).Batches(pass.phase), most);
    if (first >= last) return {};
    Follower follower(schedule, pass, first);
    Steps steps;
    for (int64_t step = first; step < last; ++step) steps.push_back(follower.Step(step));
    return steps;
  }

  static Steps Together(Schedule schedule, int64_t global_batch, int64_t workers, int64_t most) {
    schedule.batch_size = global_batch / workers;
    Steps all = Follow(schedule, {0, workers, 1, 0, 7}, 0, most);
    for (int64_t worker = 1; worker < workers; ++worker) {
      const Steps steps = Follow(schedule, {worker, workers, 1, 0, 7}, 0, most);
      EXPECT_EQ(steps.size(), all.size());
      for (size_t i = 0; i < std::min(steps.size(), all.size()); ++i) {
        EXPECT_FALSE(steps[i].empty());
        all[i].insert(all[i].end(), steps[i].begin(), steps[i].end());
      }
    }
    return all;
  }

  int64_t AnyDivisor(int64_t number) {
    int64_t divisor = 1 + Below(Coin() ? number : std::min<int64_t>(number, 8));
    while (number % divisor != 0) --divisor;
    return divisor;
  }

 private:
  std::mt19937_64 random_{1};
  const Split most_{0, Split::kPeriod * 4 / 5};
  const Split few_{Split::kPeriod * 4 / 5, Split::kPeriod};
};

TEST_F(Laws, WorkersTogetherSeeEachRowOnceWhateverTheirSeeds) {
  for (int trial = 0; trial < 300; ++trial) {
    SCOPED_TRACE(trial);
    Schedule schedule = Any();
    schedule.equal_steps = Coin();
    schedule.seeded = !schedule.equal_steps;
    if (!schedule.equal_steps && Below(4) == 0) schedule.batch_size = 0;
    AddSource(schedule, 1);
    const int64_t workers = 1 + Below(5);
    std::set<Row> seen;
    for (int64_t worker = 0; worker < workers; ++worker) {
      for (const auto& step : Follow(schedule, {worker, workers, 1, 0, Mix(trial, worker)})) {
        for (const Row& row : step) ASSERT_TRUE(seen.insert(row).second);
      }
    }
    const int64_t rows = schedule.sources[0].kept;
    const int64_t left = schedule.equal_steps ? rows % (schedule.batch_size * workers) : 0;
    ASSERT_EQ(static_cast<int64_t>(seen.size()), rows - (left < workers ? left : 0));
  }
}

TEST_F(Laws, AStepHoldsTheSameRowsForAnyNumberOfWorkers) {
  for (int trial = 0; trial < 200; ++trial) {
    SCOPED_TRACE(trial);
    Schedule schedule = Any();
    schedule.equal_steps = true;
    schedule.drop_remainder = Coin();
    schedule.endless = Below(3) == 0;
    if (schedule.endless) schedule.split.reset();
    AddSource(schedule, schedule.endless ? 0.7 : 1);
    if (schedule.endless) AddSource(schedule, 0.3);
    const int64_t global_batch = (1 + Below(9)) << Below(6);
    const int64_t workers = AnyDivisor(global_batch);
    const int64_t most = schedule.endless ? 20 : Lanes::kEndless;
    Steps alone = Together(schedule, global_batch, 1, most);
    if (!alone.empty() && static_cast<int64_t>(alone.back().size()) < workers) alone.pop_back();
    ASSERT_EQ(Together(schedule, global_batch, workers, most), alone);
  }
}

TEST_F(Laws, StartingAtAStepGivesTheRestOfThePass) {
  for (int trial = 0; trial < 300; ++trial) {
    SCOPED_TRACE(trial);
    Schedule schedule = Any();
    schedule.equal_steps = Coin();
    schedule.endless = Below(3) == 0;
    if (schedule.endless) schedule.split.reset();
    AddSource(schedule, schedule.endless ? 0.1 : 1);
    if (schedule.endless) AddSource(schedule, 0.9);
    const int64_t workers = 1 + Below(4);
    const Pass pass{Below(workers), workers, 1, 0, Mix(0, trial)};
    const Steps all = Follow(schedule, pass, 0, 100);
    const int64_t first = Below(static_cast<int64_t>(all.size()) + 1);
    ASSERT_EQ(Follow(schedule, pass, first, 100), Steps(all.begin() + first, all.end()));
  }
}

TEST_F(Laws, AFoldedBatchIsTheStepsThatFollowEachOther) {
  for (int trial = 0; trial < 300; ++trial) {
    SCOPED_TRACE(trial);
    Schedule schedule = Any();
    schedule.equal_steps = Coin();
    AddSource(schedule, 1);
    const int64_t workers = 1 + Below(4);
    const int64_t worker = Below(workers);
    const int64_t phase = Below(workers);
    const Steps steps = Follow(schedule, {worker, workers, 1, 0, 7}, phase);
    Steps folded((steps.size() + workers - 1) / workers);
    for (size_t i = 0; i < steps.size(); ++i) {
      folded[i / workers].insert(folded[i / workers].end(), steps[i].begin(), steps[i].end());
    }
    schedule.batch_size *= workers;
    ASSERT_EQ(Follow(schedule, {worker, workers, workers, phase, 7}), folded);
  }
}

TEST_F(Laws, EachBatchOfAMixtureHoldsEachShareAndEachSourceRunsThroughItsEpochs) {
  for (int trial = 0; trial < 200; ++trial) {
    SCOPED_TRACE(trial);
    Schedule schedule = Any();
    schedule.split.reset();
    schedule.endless = true;
    schedule.equal_steps = Coin();
    const int64_t parts[] = {1 + Below(9), 1 + Below(9), 1 + Below(90)};
    const auto total = static_cast<double>(parts[0] + parts[1] + parts[2]);
    for (const int64_t part : parts) AddSource(schedule, static_cast<double>(part) / total);
    const int64_t workers = int64_t{1} << Below(3);
    const auto expect_shares = [&](const std::vector<Row>& rows) {
      for (const Schedule::Source& source : schedule.sources) {
        const auto count = std::count_if(rows.begin(), rows.end(), [&](const Row& row) {
          return source.first <= row.first && row.first < source.last;
        });
        ASSERT_NEAR(count, source.weight * static_cast<double>(rows.size()), 1);
      }
    };
    for (const auto& step : Follow(schedule, {Below(workers), workers, 1, 0, 7}, 0, 30)) {
      if (Lanes(schedule, {0, workers}).count() >= workers) expect_shares(step);
    }
    std::map<Row, int64_t> times;
    for (const auto& step : Together(schedule, schedule.batch_size * workers, workers, 150)) {
      expect_shares(step);
      for (const Row& row : step) ++times[row];
    }
    for (const Schedule::Source& source : schedule.sources) {
      std::set<int64_t> counts;
      for (size_t batch = source.first; batch < source.last; ++batch) {
        for (int64_t row = 0; row < schedule.batches[batch].rows; ++row) {
          counts.insert(times[{batch, row}]);
        }
      }
      // Lanes pass into the next epoch a few rows apart, which shows if each has only a few.
      const int64_t lanes = Lanes(schedule, {0, workers}).count();
      if (source.kept >= 8 * lanes) {
        ASSERT_LE(*counts.rbegin() - *counts.begin(), lanes == 1 ? 1 : 2);
      }
    }
  }
}

TEST_F(Laws, SplitsAreDisjointWholeAndEven) {
  for (int trial = 0; trial < 10; ++trial) {
    const int64_t line = Below(Split::kPeriod);
    const Split below(0, line);
    const Split above(line, Split::kPeriod);
    const int64_t start = Below(1 << 30);
    for (int64_t row = start; row < start + 3000; ++row) {
      const bool is_below = below.KeptBefore(row + 1) > below.KeptBefore(row);
      const Split& part = is_below ? below : above;
      ASSERT_EQ(below.KeptBefore(row) + above.KeptBefore(row), row);
      ASSERT_EQ(part.Row(part.KeptBefore(row)), row);
      ASSERT_NEAR(below.KeptBefore(row) - below.KeptBefore(start),
                  static_cast<double>((row - start) * line) / Split::kPeriod, 8);
    }
  }
}

TEST(Permutation, AllOrdersAreAboutEquallyLikely) {
  std::map<std::vector<uint64_t>, int> counts;
  for (uint64_t seed = 0; seed < 24000; ++seed) {
    const Permutation order(4, Mix(0, seed));
    ++counts[{order(0), order(1), order(2), order(3)}];
  }
  EXPECT_EQ(counts.size(), 24u);
  for (const auto& [order, count] : counts) EXPECT_NEAR(count, 1000, 150);
}

}  // namespace
}  // namespace tf_arrow
