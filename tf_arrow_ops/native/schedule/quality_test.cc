// How well the schedule mixes, and what it has the reader fetch and hold, from indexes alone.

#include <malloc.h>

#include <set>

#include "gtest/gtest.h"
#include "tf_arrow_ops/native/schedule/follower.h"
#include "tf_arrow_ops/native/schedule/lanes.h"
#include "tf_arrow_ops/native/schedule/permutation.h"

namespace tf_arrow {
namespace {

constexpr int64_t kMiB = 1 << 20;
constexpr int64_t kImage = 100'000;

Schedule Shuffled(int64_t rows, int64_t row_bytes, int64_t rows_per_batch, bool divisible = true) {
  Schedule schedule;
  schedule.batch_size = 256;
  schedule.shuffle = schedule.seeded = true;
  schedule.buffer = 256 * kMiB;
  for (int64_t row = 0; row < rows; row += rows_per_batch) {
    const int64_t count = std::min(rows_per_batch, rows - row);
    schedule.batches.push_back({count, count * row_bytes, 0, divisible, row});
  }
  schedule.sources.push_back({0, schedule.batches.size()});
  schedule.CountKeptRows();
  return schedule;
}

TEST(Quality, SortedClassesMixAsInAPermutationWithinTheBuffer) {
  for (const int64_t buffer : {32 * kMiB, 256 * kMiB}) {
    for (const int64_t rows : {3000, 13'000, 130'000}) {
      for (const bool equal_steps : {false, true}) {
        SCOPED_TRACE(testing::Message() << buffer << " " << rows << " " << equal_steps);
        Schedule schedule = Shuffled(rows, kImage, 64);
        schedule.buffer = buffer;
        schedule.equal_steps = equal_steps;
        schedule.drop_remainder = true;
        Follower follower(schedule, {0, 1, 1, 0, 3});
        int64_t classes = 0;
        for (int64_t step = 0; step < follower.steps(); ++step) {
          std::set<int64_t> seen;
          for (const auto& [batch, row] : follower.Step(step)) {
            seen.insert((schedule.batches[batch].line_start + row) * 1000 / rows);
          }
          classes += static_cast<int64_t>(seen.size());
        }
        EXPECT_GE(classes / follower.steps(), 220);
        EXPECT_LE(follower.peak_bytes(), std::max(buffer, equal_steps ? 64 * kMiB : 0));
        EXPECT_LE(follower.fetched_bytes(), rows * kImage);
        if (buffer > 32 * kMiB && rows > 3000) {
          EXPECT_GE(follower.fetched_bytes() / follower.extents(), 6 * kImage);
        }
      }
    }
  }
}

TEST(Quality, WorkersFetchTheDataOnceAndKeepTheirShares) {
  for (const bool divisible : {true, false}) {
    for (int64_t workers = 1; workers <= 64; workers *= 2) {
      Schedule schedule = Shuffled(50'001, kImage, 64, divisible);
      schedule.equal_steps = true;
      schedule.batch_size = 256 / workers;
      double fetched = 0;
      for (int64_t worker = 0; worker < workers; ++worker) {
        std::set<Row> epochs[2];
        for (const uint64_t seed : {0, 1}) {
          Follower follower(schedule, {worker, workers, 1, 0, seed});
          for (int64_t step = 0; step < follower.steps(); ++step) {
            for (const Row& row : follower.Step(step)) epochs[seed].insert(row);
          }
          fetched += follower.fetched_bytes() / 2;
        }
        ASSERT_EQ(epochs[0], epochs[1]);
      }
      EXPECT_LE(fetched, (divisible || workers == 1 ? 1.001 : 1.1) * 50'001 * kImage) << workers;
    }
  }
}

TEST(Quality, ALateStartFetchesOnlyTheRowsThatAreLeft) {
  for (const bool shuffle : {false, true}) {
    for (const auto& [rows, row_bytes] : {Span{13'000, kImage}, {130'000, 8192}, {4000, 8192}}) {
      Schedule schedule = Shuffled(rows, row_bytes, 64);
      schedule.shuffle = shuffle;
      schedule.batch_size = 250;
      Follower follower(schedule, {}, rows / 250 - 3);
      for (int64_t step = rows / 250 - 3; step < rows / 250; ++step) follower.Step(step);
      const int64_t slack = rows == 130'000 ? 50 : 0;  // Of runs that had only just begun.
      EXPECT_NEAR(follower.fetched_bytes() / row_bytes, 750, slack + 0.1) << rows;
    }
  }
}

TEST(Quality, AThinSplitOfWideRowsFetchesOnlyItself) {
  Schedule schedule = Shuffled(13'000, kImage, 64);
  schedule.split.emplace(0, Split::kPeriod / 10);
  schedule.CountKeptRows();
  Follower follower(schedule, {});
  for (int64_t step = 0; step < follower.steps(); ++step) follower.Step(step);
  EXPECT_NEAR(follower.fetched_bytes(), 1300 * kImage, 10 * kImage);
}

// Stored checkpoints count on it. A new order needs a new version of the attribute and the ticket.
TEST(Quality, TheOrderOfASeedStays) {
  uint64_t hash = 0;
  for (const int64_t row_bytes : {int64_t{160}, int64_t{8192}, kImage}) {
    for (const bool divisible : {false, true}) {
      Schedule schedule =
          Shuffled((int64_t{1} << 30) / row_bytes, row_bytes, 4 * kMiB / row_bytes, divisible);
      schedule.equal_steps = !divisible;
      for (const auto& [batch, row] : Follower(schedule, {0, 1, 1, 0, 7}, 20).Step(20)) {
        hash = Mix(Mix(hash, batch), row);
      }
    }
  }
  EXPECT_EQ(hash, 1868462142146359969U);
}

TEST(Quality, MemoryDoesNotGrowWithTheRows) {
  const auto heap = [] {
    const auto info = mallinfo();  // NOLINT(concurrency-mt-unsafe)
    return int64_t{info.uordblks} + info.hblkhd;
  };
  for (const int64_t row_bytes : {int64_t{8}, kImage}) {
    for (const int64_t rows : {int64_t{1'000'000'000}, int64_t{1'000'000'000'000}}) {
      const Schedule schedule = Shuffled(rows, row_bytes, rows / 1000);
      const int64_t before = heap();
      const int64_t middle = rows / 512;
      Follower follower(schedule, {}, middle);
      for (int64_t step = middle; step < middle + 200; ++step) {
        ASSERT_EQ(follower.Step(step).size(), 256u);
      }
      EXPECT_LT(heap() - before, kMiB);
    }
  }
}

}  // namespace
}  // namespace tf_arrow
