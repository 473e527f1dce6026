// Everything recorded between one start of the profiler and its stop.
#pragma once

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <utility>

#include "tf_darshan/native/record/arena.h"
#include "tf_darshan/native/record/clock.h"
#include "tf_darshan/native/record/descriptor_table.h"
#include "tf_darshan/native/record/file_table.h"
#include "tf_darshan/native/record/path.h"
#include "tf_darshan/native/record/thread_log.h"

namespace tf_darshan {

// A descriptor, or the stream on it.
struct Handle {
  int fd;
  FILE* stream = nullptr;

  Layer layer() const { return stream == nullptr ? Layer::kPosix : Layer::kStdio; }
};

// How a handle came to refer to a file.
struct Origin {
  enum Kind : uint8_t {
    kOpened,
    kAdopted,     // Open before the capture, or made by a call that has no hook.
    kDuplicated,  // From the descriptor `detail`.
    kConverted,   // From the other layer's handle, by fileno or fdopen.
  };
  Kind kind;
  int64_t detail = 0;  // For kAdopted, the position.
};

// The Darshan engine, as the recorder sees it. Any thread may call it.
class DarshanLink {
 public:
  // Returns whether Darshan will count the calls on `handle` against `file`.
  virtual bool Bind(Handle handle, Origin origin, Descriptor& descriptor, File& file) = 0;
  virtual void Unbind(Handle handle) = 0;

 protected:
  ~DarshanLink() = default;
};

struct CaptureOptions {
  // If not, it keeps nothing, and only tells the ledger which calls are the job's.
  bool detailed = true;
  bool timeline = true;
  int64_t max_events = 1'000'000;
  int64_t max_files = 1'000'000;
  PathFilter filter;
};

struct Capture {
  explicit Capture(CaptureOptions capture_options) : options(std::move(capture_options)) {
    event_budget.Set(options.max_events);
  }

  int64_t Now() const { return ReadClock(CLOCK_MONOTONIC) - start_monotonic; }

  void Add(LayerCounters& counters, Rare counter, int64_t amount) {
    if (RareCounters* rare = arena.Ensure(counters.rare)) (*rare)[Index(counter)].Add(amount);
  }

  const CaptureOptions options;
  const int64_t start_monotonic = ReadClock(CLOCK_MONOTONIC);
  const int64_t start_unix = ReadClock(CLOCK_REALTIME);
  DarshanLink* darshan = nullptr;
  uint64_t generation = 0;
  // Set once stop has given up on the calls in flight; only the ledger then hears of them.
  std::atomic<bool> closed{false};

  // Apart from the fields above, which every call reads.
  alignas(64) Arena arena;
  FileTable files{arena, options.max_files};
  std::atomic<ThreadLog*> threads{nullptr};
  std::atomic<Tally*> tallies{nullptr};
  Counter event_budget;
  alignas(64) DescriptorTable descriptors{arena};
};

}  // namespace tf_darshan
