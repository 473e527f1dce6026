#include "tf_s3e_filesystem/native/base/task_queue.h"

#include <pthread.h>

#include <csignal>
#include <system_error>
#include <thread>
#include <utility>

#include "tf_s3e_filesystem/native/base/per_process.h"

namespace s3e {

TaskQueue& TaskQueue::Timers() {
  struct Queue : TaskQueue {
    Queue() : TaskQueue("s3e-timers", 1) {}
  };
  return PerProcess<Queue>();
}

TaskQueue& TaskQueue::Disk() {
  struct Queue : TaskQueue {
    Queue() : TaskQueue("s3e-disk", 4) {}
  };
  return PerProcess<Queue>();
}

TaskQueue& TaskQueue::CacheWrites() {
  struct Queue : TaskQueue {
    Queue() : TaskQueue("s3e-cache", 1) {}
  };
  return PerProcess<Queue>();
}

void TaskQueue::PostAfter(Clock::duration delay, std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  const auto entry = tasks_.emplace(Clock::now() + delay, std::move(task));
  if (running_ == threads_ && threads_ < max_threads_) StartThread();
  if (entry == tasks_.begin() || delay == Clock::duration::zero()) {
    posted_.notify_one();
  }
}

void TaskQueue::Drain(Clock::duration timeout) {
  std::unique_lock lock(mutex_);
  drained_.wait_for(lock, timeout, [this] { return tasks_.empty() && running_ == 0; });
}

void TaskQueue::StartThread() {
  // The thread inherits this mask, which leaves signals to the job's threads.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  try {
    std::thread([this] { Work(); }).detach();
    ++threads_;
  } catch (const std::system_error&) {
    // Out of threads. The task stays queued, and the next Post tries again.
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void TaskQueue::Work() {
  pthread_setname_np(pthread_self(), thread_name_);
  std::unique_lock lock(mutex_);
  while (true) {
    if (tasks_.empty()) {
      drained_.notify_all();
      posted_.wait(lock);
    } else if (const auto due = tasks_.begin()->first; due > Clock::now()) {
      posted_.wait_until(lock, due);
    } else {
      auto task = std::move(tasks_.extract(tasks_.begin()).mapped());
      ++running_;
      lock.unlock();
      task();
      task = nullptr;
      lock.lock();
      --running_;
    }
  }
}

}  // namespace s3e
