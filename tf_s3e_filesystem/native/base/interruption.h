// Lets Ctrl-C end a wait inside the library.
//
// An interpreter only notes SIGINT, and acts once native code has returned. We put a handler in
// front of its own to learn of the signal. We do so only while the program's answer to it is to
// stop: one that handles SIGINT itself, say to save a checkpoint first, must not see its reads
// fail.
//
// The main thread's wait ends at once. It may be waiting for another thread, though, or be about to
// join one, so their waits end too, but a second late, which spares healthy background work.

#ifndef TF_S3E_FILESYSTEM_NATIVE_BASE_INTERRUPTION_H_
#define TF_S3E_FILESYSTEM_NATIVE_BASE_INTERRUPTION_H_

#include <chrono>

#include "tf_s3e_filesystem/native/base/interpreter.h"
#include "tf_s3e_filesystem/native/base/status.h"

namespace s3e {

// Goes in front of the present handler of SIGINT, until the program sets another.
void WatchInterrupts();

// The store has just taken or given bytes.
void NoteStoreProgress();

inline Status InterruptedByCtrlC() { return {Code::kCancelled, "interrupted by Ctrl-C"}; }

// Make one before waiting, which releases the GIL, and poll it.
class InterruptWatch {
 public:
  static constexpr std::chrono::milliseconds kPollInterval{50};

  InterruptWatch() = default;
  explicit InterruptWatch(Clock::time_point since) : call_began_(since), since_(since) {}

  // Whether a read should end.
  bool Interrupted() const;
  // Whether a change to the store should. A job may catch KeyboardInterrupt and go on, and a
  // checkpoint that another thread is writing must then survive, unless it is stuck.
  bool InterruptsWrite() const;
  // Whether cleaning up after Ctrl-C has had its time.
  bool InterruptsTidying() const;

 private:
  bool InterruptsMainThread() const;

  const Clock::time_point call_began_ = CallScope::BeginWait();
  const Clock::time_point since_ = Clock::now();
};

// For the waits of a write.
class ForegroundWatch {
 public:
  bool Interrupted() const { return watch_.InterruptsWrite(); }

 private:
  InterruptWatch watch_;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_BASE_INTERRUPTION_H_
