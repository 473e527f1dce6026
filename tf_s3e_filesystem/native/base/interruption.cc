#include "tf_s3e_filesystem/native/base/interruption.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

namespace s3e {
namespace {

using Clock = std::chrono::steady_clock;
using Handler = void (*)(int);

constexpr std::chrono::seconds kBackgroundGrace{1};

std::atomic<uint64_t> signals{0};
std::atomic<Clock::time_point> last_signal_at;
std::atomic<Handler> next_handler{nullptr};

// Used by the main thread alone.
const void* (*ask_action)() = nullptr;
const void* stop_action = nullptr;

bool OnMainThread() { return syscall(SYS_gettid) == getpid(); }

void OnSignal(int number) {
  // First, so that the interpreter knows why the operation has failed.
  next_handler.load()(number);
  last_signal_at = Clock::now();
  ++signals;
}

// Whenever the program sets a handler it removes ours, so while ours is in
// place the answer that we got here still holds.
void InstallHandler() {
  struct sigaction action = {};
  if (ask_action == nullptr || sigaction(SIGINT, nullptr, &action) != 0) return;
  const Handler current = action.sa_handler;
  if (current == OnSignal || current == SIG_DFL || current == SIG_IGN ||
      (action.sa_flags & SA_SIGINFO) != 0) {
    return;
  }
  // Only ever the interpreter's: another library's handler may call ours.
  if (next_handler != nullptr && next_handler != current) return;
  if (ask_action() != stop_action) return;
  next_handler = current;
  action.sa_handler = OnSignal;
  sigaction(SIGINT, &action, nullptr);
}

}  // namespace

void WatchInterrupts(const void* (*current_action)(), const void* stop) {
  ask_action = current_action;
  stop_action = stop;
  InstallHandler();
}

InterruptWatch::InterruptWatch() : signals_at_start_(signals), checked_handler_at_(Clock::now()) {}

bool InterruptWatch::Interrupted() {
  const auto now = Clock::now();
  if (signals != signals_at_start_) {
    return OnMainThread() || now - last_signal_at.load() >= kBackgroundGrace;
  }
  // Notebooks set their handler anew for each cell.
  if (now - checked_handler_at_ >= kPollInterval) {
    checked_handler_at_ = now;
    if (OnMainThread()) InstallHandler();
  }
  return false;
}

}  // namespace s3e
