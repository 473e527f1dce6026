#include "tf_arrow_ops/native/dataset/read_ahead.h"

#include <atomic>
#include <chrono>
#include <future>
#include <thread>

#include "gtest/gtest.h"

namespace tf_arrow {
namespace {

constexpr int64_t kMiB = 1 << 20;

Chunks OneChunk(size_t task, int64_t bytes) {
  const auto chunk = std::make_shared<Chunk>();
  chunk->origin = std::to_string(task);
  chunk->decoded_bytes = bytes;
  return {chunk};
}

TEST(ReadAhead, KeepsToTheBudgetWhenTasksOutgrowTheirEstimates) {
  const auto started = std::make_shared<std::atomic<size_t>>(0);
  ReadAhead ahead(std::vector<int64_t>(200, kMiB),
                  [started](size_t task) {
                    ++*started;
                    return OneChunk(task, 10 * kMiB);
                  },
                  {2, 40 * kMiB});
  for (size_t task = 0; task < 200; ++task) {
    ASSERT_EQ(ahead.Get(task, task + 1)[0]->origin, std::to_string(task));
    ASSERT_LE(*started, task + 6);
  }
}

TEST(ReadAhead, RunsTasksSideBySide) {
  const auto inside = std::make_shared<std::atomic<int>>(0);
  ReadAhead ahead(std::vector<int64_t>(4, kMiB),
                  [inside](size_t task) {
                    ++*inside;
                    while (*inside < 4) std::this_thread::yield();
                    return OneChunk(task, kMiB);
                  },
                  {4, 4 * kMiB});
  EXPECT_EQ(ahead.Get(0, 1).size(), 1u);
}

TEST(ReadAhead, GoesOnWhetherItsThreadsAreWaitingOrGone) {
  ReadAhead ahead(std::vector<int64_t>(12, kMiB), [](size_t task) { return OneChunk(task, kMiB); },
                  {2, 0});
  for (size_t task = 0; task < 12; ++task) {
    ASSERT_EQ(ahead.Get(task, task + 1)[0]->origin, std::to_string(task));
    std::this_thread::sleep_for(std::chrono::milliseconds(task % 3 * 20));
  }
}

TEST(ReadAhead, AnErrorBelongsToItsTaskAlone) {
  ReadAhead ahead(std::vector<int64_t>(50, kMiB),
                  [](size_t task) {
                    if (task == 1) Corrupt("damaged");
                    return OneChunk(task, kMiB);
                  },
                  {4, 0});
  EXPECT_EQ(ahead.Get(0, 1).size(), 1u);
  EXPECT_EQ(Caught([&] { ahead.Get(1, 3); }).message(), "damaged");
  EXPECT_EQ(ahead.Get(40, 43).back()->origin, "42");
}

TEST(ReadAhead, DestructionDoesNotWaitForATask) {
  std::promise<void> release;
  {
    ReadAhead ahead({kMiB, kMiB},
                    [released = release.get_future().share()](size_t task) {
                      if (task == 1) released.wait();
                      return OneChunk(task, kMiB);
                    },
                    {2, 2 * kMiB});
    EXPECT_EQ(ahead.Get(0, 1).size(), 1u);
  }
  release.set_value();
}

}  // namespace
}  // namespace tf_arrow
