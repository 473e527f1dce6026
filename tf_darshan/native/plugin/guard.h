// Keeps the tracer's failures from the job.
#pragma once

#include <atomic>
#include <cstdio>
#include <exception>

#include "tf_darshan/native/record/active_capture.h"

namespace tf_darshan {

inline void ReportFailureOnce(const char* step, const char* cause) {
  static std::atomic<bool> reported{false};
  if (reported.exchange(true)) return;
  std::fprintf(stderr, "tf_darshan: could not %s: %s. The job goes on without this I/O profile.\n",
               step, cause);
}

// While it lives, this thread's I/O is the tracer's own, and is not recorded.
class Untraced {
 public:
  Untraced() = default;
  Untraced(const Untraced&) = delete;
  Untraced& operator=(const Untraced&) = delete;
  ~Untraced() { this_thread.purpose = before_; }

 private:
  const Purpose before_ = std::exchange(this_thread.purpose, Purpose::kUntraced);
};

// Runs one step of the tracer.
template <typename Step>
void Guarded(const char* name, Step step) noexcept {
  const Untraced untraced;
  try {
    step();
  } catch (const std::exception& error) {
    ReportFailureOnce(name, error.what());
  }
}

}  // namespace tf_darshan
