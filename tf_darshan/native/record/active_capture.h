// The capture that threads record into, and when it is safe to free.
//
// A thread names the capture it is using in a slot of its own (a hazard pointer), so recording
// writes no memory that all threads share, and stop never has to wait for a slow read.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <vector>

#include "tf_darshan/native/record/capture.h"

namespace tf_darshan {

// Whose I/O a thread is doing.
enum class Purpose : uint8_t { kJob, kDiskCache, kUntraced };

struct alignas(64) ThreadSlot {
  std::atomic<Capture*> in_use;
  std::atomic<pid_t> owner;  // 0 if free.
  ThreadSlot* next;
  // The capture that `tally` and `log` belong to.
  uint64_t generation;
  Tally* tally;
  ThreadLog* log;
  // The file that its last call named, and whether that call was a stat. A job tends to test, size
  // and open a file in a row.
  uint64_t named_in;  // The generation.
  File* named;
  bool named_by_stat;
  bool has_new_owner;
  Counter call_start;  // On CLOCK_MONOTONIC; 0 between calls.
  ThreadClock clock;
};

struct ThreadState {
  ThreadSlot* slot;
  // Inside the recorder. A signal handler's calls, or an interposer's, then pass straight through.
  bool entered;
  Purpose purpose;
  bool runs_the_job;
  bool waits_for_input;
  bool wrote_last;  // Of its reads and writes.
  // Its next mmap is the Arrow reader's, which reports that time as a read.
  bool maps_to_read;
  // The generation in which it was last seen to be of the capturing process. vfork resets it.
  uint64_t pid_checked_in;
};

// The default model would call malloc on a thread's first hook.
extern __thread ThreadState this_thread __attribute__((tls_model("initial-exec")));
extern std::atomic<Capture*> active_capture;

// These are for the one thread that starts and stops captures.
// Calls that begin from now on go to `capture`, or to none. None is missed in the change.
void Activate(Capture* capture);
// Lets the calls in flight of a capture that is not active finish for up to `patience`.
void Close(Capture& capture, std::chrono::milliseconds patience);
bool IsInUse(const Capture& capture);
// For how long each call that is still in flight has lasted.
std::vector<int64_t> CallsInFlight(const Capture& capture);
void DeactivateInForkedChild();

// False in the child of vfork, which shares its parent's memory but not its descriptors.
bool IsCapturingProcess();

ThreadSlot* ClaimThreadSlot();

inline void LeaveCapture() {
  if (this_thread.slot != nullptr) {
    this_thread.slot->in_use.store(nullptr, std::memory_order_release);
  }
  std::atomic_signal_fence(std::memory_order_seq_cst);
  this_thread.entered = false;
}

// The active capture, which stays allocated until LeaveCapture; or null.
inline Capture* EnterCapture() {
  Capture* capture = active_capture.load(std::memory_order_relaxed);
  if (capture == nullptr || this_thread.entered) return nullptr;
  this_thread.entered = true;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  if (this_thread.slot == nullptr) this_thread.slot = ClaimThreadSlot();
  while (this_thread.slot != nullptr && capture != nullptr) {
    this_thread.slot->in_use.store(capture);
    Capture* const named = std::exchange(capture, active_capture.load());
    if (capture == named) return capture;
  }
  LeaveCapture();
  return nullptr;
}

}  // namespace tf_darshan
