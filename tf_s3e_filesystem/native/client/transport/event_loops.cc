#include "tf_s3e_filesystem/native/client/transport/event_loops.h"

#include <aws/common/task_scheduler.h>
#include <aws/io/channel_bootstrap.h>
#include <aws/io/event_loop.h>
#include <aws/io/host_resolver.h>
#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <utility>

#include "tf_s3e_filesystem/native/base/crt.h"
#include "tf_s3e_filesystem/native/base/process_local.h"

namespace s3e {
namespace {

struct Task {
  aws_task handle{};
  std::function<void()> run;
};

void Schedule(aws_event_loop* loop, std::chrono::nanoseconds delay, std::function<void()> run) {
  auto task = std::make_unique<Task>();
  task->run = std::move(run);
  aws_task_init(
      &task->handle,
      [](aws_task*, void* argument, aws_task_status) {
        std::unique_ptr<Task>(static_cast<Task*>(argument))->run();
      },
      task.get(), "s3e");
  uint64_t now = 0;
  aws_event_loop_current_clock_time(loop, &now);
  aws_event_loop_schedule_task_future(loop, &task.release()->handle, now + delay.count());
}

// One loop moves over a gigabyte a second, so most cores are left to the job.
uint16_t LoopCount() {
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof cpus, &cpus) != 0) return 8;
  return static_cast<uint16_t>(std::clamp(CPU_COUNT(&cpus) / 2, 1, 16));
}

// Holds the loops still across a fork. They sign requests and speak TLS, and a
// lock that one of them held inside OpenSSL would stay locked in the child.
class ForkPause {
 public:
  static void Watch(aws_event_loop_group* group) {
    [[maybe_unused]] static const int registered =
        pthread_atfork(Begin, End, [] { group_ = nullptr; });
    group_ = group;
  }

 private:
  struct State {
    std::mutex mutex;
    std::condition_variable changed;
    size_t paused = 0;
    bool over = false;
  };

  static void Begin() {
    state_ = nullptr;
    aws_event_loop_group* group = group_;
    if (group == nullptr) return;
    const auto state = state_ = std::make_shared<State>();
    const size_t loops = aws_event_loop_group_get_loop_count(group);
    for (size_t i = 0; i < loops; ++i) {
      Schedule(aws_event_loop_group_get_loop_at(group, i), {}, [state] {
        std::unique_lock lock(state->mutex);
        ++state->paused;
        state->changed.notify_all();
        state->changed.wait(lock, [&] { return state->over; });
      });
    }
    // A loop that does not come is waiting for a lock of another fork handler,
    // which also keeps it out of OpenSSL.
    std::unique_lock lock(state->mutex);
    state->changed.wait_for(lock, std::chrono::milliseconds(250),
                            [&] { return state->paused == loops; });
  }

  static void End() {
    const auto state = std::move(state_);
    if (!state) return;
    const std::lock_guard lock(state->mutex);
    state->over = true;
    state->changed.notify_all();
  }

  static inline std::atomic<aws_event_loop_group*> group_{nullptr};
  static inline thread_local std::shared_ptr<State> state_;
};

// Keeps a name server's failure apart from the resolver's own: see kNoAddressInUse.
int LookUp(aws_allocator* allocator, const aws_string* host, aws_array_list* addresses,
           void* argument) {
  const int result = aws_default_dns_resolve(allocator, host, addresses, argument);
  if (result == AWS_OP_SUCCESS || aws_last_error() != kNoAddressInUse) return result;
  return aws_raise_error(AWS_IO_DNS_QUERY_AGAIN);
}

struct Loops {
  Loops() {
    aws_event_loop_group_options group_options{};
    group_options.loop_count = LoopCount();
    group = aws_event_loop_group_new(CrtAllocator(), &group_options);
    if (group == nullptr) return;
    aws_host_resolver_default_options resolver_options{};
    resolver_options.max_entries = 64;
    resolver_options.el_group = group;
    aws_host_resolution_config resolution = aws_host_resolver_init_default_resolution_config();
    resolution.impl = LookUp;
    aws_client_bootstrap_options options{};
    options.host_resolution_config = &resolution;
    options.event_loop_group = group;
    options.host_resolver = aws_host_resolver_new_default(CrtAllocator(), &resolver_options);
    bootstrap = aws_client_bootstrap_new(CrtAllocator(), &options);
    ForkPause::Watch(group);
  }

  aws_event_loop_group* group = nullptr;
  aws_client_bootstrap* bootstrap = nullptr;
};

Loops& CurrentLoops() {
  static auto* const loops = new ProcessLocal<Loops>;
  return loops->Get();
}

}  // namespace

aws_client_bootstrap* Bootstrap() { return CurrentLoops().bootstrap; }

void RunAfter(std::chrono::nanoseconds delay, std::function<void()> task) {
  aws_event_loop_group* group = CurrentLoops().group;
  if (group == nullptr) return task();
  Schedule(aws_event_loop_group_get_next_loop(group), delay, std::move(task));
}

}  // namespace s3e
