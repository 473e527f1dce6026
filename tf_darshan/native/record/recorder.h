// Turns one finished call into counters and an event.
#pragma once

#include <cstdint>

#include "tf_darshan/native/record/active_capture.h"
#include "tf_darshan/native/record/capture.h"

namespace tf_darshan {

// Holds the active capture for the calling thread. Nothing here locks or calls malloc.
class Recorder {
 public:
  Recorder() : capture_(EnterCapture()) {}
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder() { Release(); }

  void Release() {
    if (capture_ != nullptr) LeaveCapture();
    capture_ = nullptr;
  }

  // The rest may be called only if this was true at first.
  bool is_open() const {
    return capture_ != nullptr && !capture_->closed.load(std::memory_order_relaxed);
  }
  bool is_detailed() const { return is_open() && capture_->options.detailed; }

  Capture& capture() const { return *capture_; }

  // Each gives nanoseconds since the capture began.
  [[gnu::always_inline]] int64_t BeginCall() const {
    const int64_t now = this_thread.slot->clock.Now();
    this_thread.slot->call_start.Set(now);
    return std::max<int64_t>(0, now - capture_->start_monotonic);
  }
  [[gnu::always_inline]] int64_t EndCall() const {
    this_thread.slot->call_start.Set(0);
    return std::max<int64_t>(0, this_thread.slot->clock.Now() - capture_->start_monotonic);
  }

  // For a call that is reported afterwards, and began this long before the capture did.
  void BeganEarlier(int64_t nanoseconds) { lead_ = nanoseconds; }

  // Null if there is no memory.
  LayerCounters* Counters(File& file, Layer layer) const {
    return capture_->arena.Ensure(file.layers[Index(layer)]);
  }

  // Counts the call in this thread's totals, and adds an event. `file` may be null.
  void Log(Call call, const File* file, Span span, int64_t offset = Event::kNoOffset,
           int64_t bytes = 0);
  void LogFailure(Call call, Span span);

  // Counts a read or a write against its file, and logs it. `judged_offset` is where Darshan takes
  // it to begin; see LayerCounters::cursor.
  void Transfer(Call call, File& file, Span span, int64_t offset, int64_t judged_offset,
                int64_t bytes);

  // Counts any other call against its file, and logs it.
  void Operation(Call call, File& file, Span span, int64_t offset = Event::kNoOffset,
                 int64_t bytes = 0);

 private:
  void EnterInLedger(Call call, Span span, int64_t bytes) const;
  Tally* CurrentTally();
  ThreadLog* CurrentLog();

  Capture* capture_;
  int64_t lead_ = 0;
};

// What Darshan does at an open or a close: the next transfer is judged as if it were the first.
void ForgetLastBytes(LayerCounters& counters);

}  // namespace tf_darshan
