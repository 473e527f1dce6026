// Time, at a quarter of the price of asking the kernel's vDSO for it.
#pragma once

#include <time.h>

#include <algorithm>
#include <cstdint>

namespace tf_darshan {

inline int64_t ReadClock(clockid_t clock) {
  timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * int64_t{1'000'000'000} + now.tv_nsec;
}

// CLOCK_MONOTONIC for one thread. It counts processor ticks from the last real reading, and takes a
// new one after about 100 microseconds, so neither a rough rate nor a move to a processor with
// another count can put it far out. It never goes back. Starts as zeroed memory.
class ThreadClock {
 public:
  // Must have returned before any thread calls Now. Takes a moment the first time.
  static void Calibrate();

  int64_t Now() {
    const uint64_t ticks = Ticks();
    if (ticks - anchor_ticks_ >= trusted_ticks_) return Anchor(ticks);
    const auto since =
        static_cast<int64_t>((ticks - anchor_ticks_) * scaled_tick_ns_ >> kScaleBits);
    return latest_ = std::max(latest_, anchor_ns_ + since);
  }

 private:
  static constexpr int kScaleBits = 32;

  static uint64_t Ticks() {
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#else
    return 0;
#endif
  }

  // A thread that is interrupted between the ticks and the reading would count that time twice
  // from then on, so such a reading is used only once.
  int64_t Anchor(uint64_t ticks) {
    anchor_ns_ = ReadClock(CLOCK_MONOTONIC);
    anchor_ticks_ = Ticks() - ticks < interrupted_ticks_ ? ticks : 0;
    return latest_ = std::max(latest_, anchor_ns_);
  }

  // These stay zero where there is no tick counter, and then every reading is a real one.
  static inline uint64_t trusted_ticks_ = 0;
  static inline uint64_t interrupted_ticks_ = 0;
  static inline uint64_t scaled_tick_ns_ = 0;

  uint64_t anchor_ticks_;
  int64_t anchor_ns_;
  int64_t latest_;
};

}  // namespace tf_darshan
