#include "tf_s3e_filesystem/native/base/interruption.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>

#include "tf_s3e_filesystem/native/base/retries.h"

namespace s3e {
namespace {

using Handler = void (*)(int, siginfo_t*, void*);
using Moment = std::atomic<Clock::time_point>;

constexpr std::chrono::milliseconds kGrace{1000};
// For this long after Ctrl-C, a pipeline may be answering a cancelled read with its next one.
constexpr std::chrono::seconds kAftermath{3};
constexpr std::chrono::seconds kSilenceAtExit{5};

std::atomic<Handler> next_handler{nullptr};
std::atomic<void (*)(int)> next_plain_handler{nullptr};  // In its place, without SA_SIGINFO.
Moment last_signal{Clock::time_point()};
Moment signal_before_last{Clock::time_point()};
Moment last_wait_ended{Clock::time_point()};
Moment last_progress{Clock::time_point()};

bool OnMainThread() { return syscall(SYS_gettid) == getpid(); }

void OnSignal(int number, siginfo_t* info, void* context) {
  // First, so that the interpreter knows why the operation has failed.
  if (const auto plain = next_plain_handler.load()) {
    plain(number);
  } else {
    next_handler.load()(number, info, context);
  }
  signal_before_last = last_signal.exchange(Clock::now());
}

Clock::duration SilenceSince(Clock::time_point since) {
  return Clock::now() - std::max(since, last_progress.load());
}

bool EndIf(bool condition) {
  if (condition) last_wait_ended = Clock::now();
  return condition;
}

}  // namespace

void WatchInterrupts() {
  struct sigaction action = {};
  if (sigaction(SIGINT, nullptr, &action) != 0) return;
  if (action.sa_sigaction == OnSignal || action.sa_handler == SIG_DFL ||
      action.sa_handler == SIG_IGN) {
    return;
  }
  // It may be a library's, in front of the interpreter's. Polars has one, which also keeps the
  // signal from waking the main thread.
  const bool takes_info = (action.sa_flags & SA_SIGINFO) != 0;
  if (takes_info) next_handler = action.sa_sigaction;
  next_plain_handler = takes_info ? nullptr : action.sa_handler;
  action.sa_sigaction = OnSignal;
  action.sa_flags = (action.sa_flags | SA_SIGINFO) & ~SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
}

void NoteStoreProgress() { last_progress.store(Clock::now(), std::memory_order_relaxed); }

bool InterruptWatch::InterruptsMainThread() const {
  return EndIf(last_signal.load() > call_began_ && OnMainThread());
}

bool InterruptWatch::Interrupted() const {
  if (InterruptsMainThread()) return true;
  const auto signal = last_signal.load();
  if (signal > since_) return EndIf(Clock::now() - signal >= kGrace);
  // Deleting an iterator joins its threads, so what they read ahead must not wait out an outage.
  if (PythonIsExiting()) return SilenceSince(since_) >= kSilenceAtExit && !OnMainThread();
  const auto ended = last_wait_ended.load();
  return since_ - signal < kAftermath && ended > signal && last_progress.load() < ended &&
         Clock::now() - since_ >= kGrace / 2 && !OnMainThread();
}

bool InterruptWatch::InterruptsWrite() const {
  if (InterruptsMainThread()) return true;
  const auto signal = last_signal.load();
  if (signal <= since_) return false;
  // A store may be slow to answer a write. That is borne on a thread that the program started,
  // but the main thread cannot raise KeyboardInterrupt while it waits for one of TensorFlow's.
  return EndIf(signal_before_last.load() > since_ ||
               (Clock::now() - signal >= kGrace && AnyRequestIsFailing()) ||
               (SilenceSince(signal) >= kGrace && !OnPythonThread()));
}

bool InterruptWatch::InterruptsTidying() const {
  return since_ - last_signal.load() < kAftermath && Clock::now() - since_ >= kGrace;
}

}  // namespace s3e
