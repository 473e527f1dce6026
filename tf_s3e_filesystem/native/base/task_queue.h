// The background threads of the read path.

#ifndef TF_S3E_FILESYSTEM_NATIVE_BASE_TASK_QUEUE_H_
#define TF_S3E_FILESYSTEM_NATIVE_BASE_TASK_QUEUE_H_

#include <chrono>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>

namespace s3e {

using Clock = std::chrono::steady_clock;

// Runs tasks in the order they fall due. Threads start on demand and never end,
// so a queue is never destroyed.
class TaskQueue {
 public:
  // Timeouts, backoff and housekeeping. Its tasks must not wait.
  static TaskQueue& Timers();
  // Cache lookups and spilling, which readers or their memory wait for.
  static TaskQueue& Disk();
  // Filling and sweeping the cache, on one thread.
  static TaskQueue& CacheWrites();

  void Post(std::function<void()> task) { PostAfter({}, std::move(task)); }
  void PostAfter(Clock::duration delay, std::function<void()> task);

  // Waits until no task is queued or running, or for `timeout`.
  void Drain(Clock::duration timeout);

 protected:
  TaskQueue(const char* thread_name, int max_threads)
      : thread_name_(thread_name), max_threads_(max_threads) {}

 private:
  void StartThread();
  [[noreturn]] void Work();

  const char* const thread_name_;
  const int max_threads_;

  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable drained_;
  std::multimap<Clock::time_point, std::function<void()>> tasks_;
  int threads_ = 0;
  int running_ = 0;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_BASE_TASK_QUEUE_H_
