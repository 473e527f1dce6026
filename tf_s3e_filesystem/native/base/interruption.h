// Lets Ctrl-C end a wait inside the library.
//
// An interpreter only notes SIGINT, and acts once native code has returned. We
// put a handler in front of its own to learn of the signal. We do so only while
// the program's answer to it is to stop: one that handles SIGINT itself, say to
// save a checkpoint first, must not see its reads fail.

#ifndef TF_S3E_FILESYSTEM_NATIVE_BASE_INTERRUPTION_H_
#define TF_S3E_FILESYSTEM_NATIVE_BASE_INTERRUPTION_H_

#include <chrono>
#include <cstdint>

namespace s3e {

// `current_action` names what the program now does on SIGINT, and `stop` is the
// answer that means it stops. Call this on the main thread, which is also the
// only one to call `current_action`. Null ends the asking.
void WatchInterrupts(const void* (*current_action)(), const void* stop);

// Make one at the start of an operation, and poll it while waiting.
class InterruptWatch {
 public:
  static constexpr std::chrono::milliseconds kPollInterval{50};

  InterruptWatch();

  // Whether Ctrl-C came since construction. Other threads than the main one are
  // told a second late, so that healthy background work finishes unharmed.
  bool Interrupted();

 private:
  uint64_t signals_at_start_;
  std::chrono::steady_clock::time_point checked_handler_at_;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_BASE_INTERRUPTION_H_
