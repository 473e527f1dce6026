#include "tf_darshan/native/record/active_capture.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <thread>

namespace tf_darshan {

__thread ThreadState this_thread __attribute__((tls_model("initial-exec")));
std::atomic<Capture*> active_capture{nullptr};

namespace {

constexpr size_t kSlotsPerMapping = 64;

std::atomic<ThreadSlot*> slots{nullptr};
std::atomic<pid_t> capturing_pid{0};
std::atomic<uint64_t> generations{1};

pid_t ThreadId() { return static_cast<pid_t>(syscall(SYS_gettid)); }

// A destructor at thread exit would do, but registering one allocates.
void FreeSlotsOfDeadThreads() {
  const pid_t pid = getpid();
  for (ThreadSlot* slot = slots.load(); slot != nullptr; slot = slot->next) {
    // The owner is negative while one of the threads that come here frees the slot.
    pid_t owner = slot->owner.load();
    if (owner > 0 && syscall(SYS_tgkill, pid, owner, 0) != 0 && errno == ESRCH &&
        slot->owner.compare_exchange_strong(owner, -1)) {
      slot->in_use.store(nullptr);
      slot->owner.store(0);
    }
  }
}

}  // namespace

void Activate(Capture* capture) {
  ThreadClock::Calibrate();
  if (capture != nullptr) capture->generation = ++generations;
  capturing_pid.store(getpid());
  active_capture.store(capture);
}

void Close(Capture& capture, std::chrono::milliseconds patience) {
  FreeSlotsOfDeadThreads();
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (IsInUse(capture) && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
  capture.closed.store(true);
}

bool IsInUse(const Capture& capture) {
  for (ThreadSlot* slot = slots.load(); slot != nullptr; slot = slot->next) {
    if (slot->in_use.load() == &capture) return true;
  }
  return false;
}

std::vector<int64_t> CallsInFlight(const Capture& capture) {
  std::vector<int64_t> durations;
  for (ThreadSlot* slot = slots.load(); slot != nullptr; slot = slot->next) {
    const int64_t start = slot->call_start.Get();
    if (slot->in_use.load() == &capture && start != 0) {
      durations.push_back(ReadClock(CLOCK_MONOTONIC) - start);
    }
  }
  return durations;
}

void DeactivateInForkedChild() {
  active_capture.store(nullptr);
  this_thread.pid_checked_in = 0;
  this_thread.runs_the_job = this_thread.waits_for_input = false;
  if (this_thread.slot != nullptr) this_thread.slot->owner.store(ThreadId());
}

bool IsCapturingProcess() {
  const uint64_t generation = generations.load(std::memory_order_relaxed);
  if (this_thread.pid_checked_in == generation) return true;
  if (getpid() != capturing_pid.load(std::memory_order_relaxed)) return false;
  this_thread.pid_checked_in = generation;
  return true;
}

ThreadSlot* ClaimThreadSlot() {
  if (!IsCapturingProcess()) return nullptr;
  const pid_t tid = ThreadId();
  for (bool swept = false;; swept = true) {
    for (ThreadSlot* slot = slots.load(); slot != nullptr; slot = slot->next) {
      pid_t none = 0;
      if (slot->owner.load() == 0 && slot->owner.compare_exchange_strong(none, tid)) {
        slot->has_new_owner = true;
        return slot;
      }
    }
    if (!swept) {
      FreeSlotsOfDeadThreads();
      continue;
    }
    void* memory = mmap(nullptr, kSlotsPerMapping * sizeof(ThreadSlot), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return nullptr;
    for (size_t i = 0; i < kSlotsPerMapping; ++i) Push(slots, static_cast<ThreadSlot*>(memory) + i);
  }
}

}  // namespace tf_darshan
