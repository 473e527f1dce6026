#include "tf_arrow_ops/native/dataset/workers.h"

#include <atomic>
#include <future>
#include <thread>
#include <vector>

#include "gtest/gtest.h"

namespace tf_arrow {
namespace {

TEST(Workers, RunTasksSideBySide) {
  std::atomic<int> inside{0};
  Workers workers(4);
  for (int i = 0; i < 4; ++i) {
    workers.Add([&](int64_t, const Workers::Wake&) {
      ++inside;
      while (inside < 4) std::this_thread::yield();
      return true;
    });
  }
  for (int i = 0; i < 4; ++i) workers.WaitFor(i);
  EXPECT_FALSE(workers.WaitFor(0));
}

TEST(Workers, ATaskThatWaitsHoldsNoThread) {
  std::vector<int64_t> order;
  Workers::Wake wake_first;
  Workers workers(1);
  workers.Add([&](int64_t number, const Workers::Wake& wake) {
    order.push_back(number);
    wake_first = wake;
    return order.size() > 1;
  });
  workers.WaitFor(workers.Add([&](int64_t number, const Workers::Wake&) {
    order.push_back(number);
    return true;
  }));
  wake_first();
  workers.WaitFor(0);
  EXPECT_EQ(order, (std::vector<int64_t>{0, 1, 0}));
}

TEST(Workers, AWakeIsNotLostWhileItsTaskRuns) {
  int runs = 0;
  Workers workers(3);
  workers.WaitFor(workers.Add([&](int64_t, const Workers::Wake& wake) {
    wake();
    return ++runs == 100;
  }));
  EXPECT_EQ(runs, 100);
}

TEST(Workers, DestructionDropsWaitingTasksAndLeavesRunningOnes) {
  std::promise<void> release;
  const auto held = std::make_shared<int>();
  const auto started = std::make_shared<std::atomic<bool>>(false);
  {
    Workers workers(1);
    workers.Add([held](int64_t, const Workers::Wake&) { return false; });
    workers.Add([started, released = release.get_future().share()](int64_t, const Workers::Wake&) {
      *started = true;
      released.wait();
      return true;
    });
    while (!*started) std::this_thread::yield();
  }
  EXPECT_EQ(held.use_count(), 1);
  release.set_value();
}

}  // namespace
}  // namespace tf_arrow
