#include "tf_darshan/native/record/clock.h"

#include <mutex>

namespace tf_darshan {
namespace {

constexpr int64_t kCalibrationNs = 500'000;
constexpr int64_t kTrustedNs = 100'000;
constexpr int64_t kShortestInterruptionNs = 1'500;

struct Reading {
  uint64_t ticks;
  int64_t ns;
  uint64_t took;  // In ticks.
};

}  // namespace

void ThreadClock::Calibrate() {
  // The quickest of several, since one may be interrupted.
  const auto read_both = [] {
    Reading best{0, 0, UINT64_MAX};
    for (int attempt = 0; attempt < 16; ++attempt) {
      const uint64_t ticks = Ticks();
      const Reading reading{ticks, ReadClock(CLOCK_MONOTONIC), Ticks() - ticks};
      if (reading.took < best.took) best = reading;
    }
    return best;
  };
  static std::once_flag once;
  std::call_once(once, [&] {
    const Reading first = read_both();
    Reading last = first;
    while (last.ns - first.ns < kCalibrationNs) last = read_both();
    if (last.ticks <= first.ticks) return;
    const double tick_ns = static_cast<double>(last.ns - first.ns) / (last.ticks - first.ticks);
    scaled_tick_ns_ = static_cast<uint64_t>(tick_ns * (uint64_t{1} << kScaleBits));
    trusted_ticks_ = static_cast<uint64_t>(kTrustedNs / tick_ns);
    interrupted_ticks_ = 2 * last.took + static_cast<uint64_t>(kShortestInterruptionNs / tick_ns);
  });
}

}  // namespace tf_darshan
