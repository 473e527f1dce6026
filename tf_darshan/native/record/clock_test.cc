#include "tf_darshan/native/record/clock.h"

#include <gtest/gtest.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <utility>

namespace {

thread_local int64_t next_interruption_ns = 0;

}  // namespace

// Stands in for libc's, so that a test can hold up one reading.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int clock_gettime(clockid_t clock, timespec* now) noexcept {
  if (const int64_t pause = std::exchange(next_interruption_ns, 0)) {
    const int64_t end = tf_darshan::ReadClock(clock) + pause;
    while (tf_darshan::ReadClock(clock) < end) continue;
  }
  return static_cast<int>(syscall(SYS_clock_gettime, clock, now));
}

namespace tf_darshan {
namespace {

TEST(ThreadClock, DoesNotRunAheadAfterAnInterruptedReading) {
  ThreadClock::Calibrate();
  for (int round = 0; round < 100; ++round) {
    ThreadClock clock{};
    next_interruption_ns = 50'000;
    clock.Now();
    const int64_t now = clock.Now();
    ASSERT_LE(now, ReadClock(CLOCK_MONOTONIC) + 20'000);
  }
}

}  // namespace
}  // namespace tf_darshan
