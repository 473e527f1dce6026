#include "tf_arrow_ops/native/dataset/read_ahead.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "tf_arrow_ops/native/base/limits.h"

namespace tf_arrow {

class ReadAhead::State : public std::enable_shared_from_this<State> {
 public:
  State(std::vector<int64_t> estimates, std::function<Chunks(size_t)> load, Options options)
      : estimates_(std::move(estimates)), load_(std::move(load)), options_(options) {}

  Chunks Get(size_t first, size_t last) {
    Forget(first);
    std::unique_lock lock(mutex_);
    wanted_ = last;
    AddWorker();
    Chunks chunks;
    for (size_t index = first; index < last; ++index) {
      while (index >= next() || !tasks_[index - first_]->done) {
        if (workers_ == 0) Fail(Code::kResourceExhausted, "cannot start a thread to read with");
        finished_.wait(lock);
      }
      const Task& task = *tasks_[index - first_];
      ThrowIfError(task.outcome);
      chunks.insert(chunks.end(), task.chunks.begin(), task.chunks.end());
    }
    return chunks;
  }

  void Forget(size_t first) {
    std::vector<std::shared_ptr<Task>> dropped;  // Freed after the lock: that can need the GIL.
    const std::lock_guard lock(mutex_);
    for (; first_ < first && !tasks_.empty(); ++first_) {
      held_bytes_ -= tasks_.front()->bytes;
      dropped.push_back(std::move(tasks_.front()));
      tasks_.pop_front();
    }
    first_ = first;
  }

  void Stop() {
    Forget(estimates_.size());
    startable_.notify_all();
  }

 private:
  struct Task {
    int64_t bytes = 0;
    bool done = false;
    Chunks chunks;
    Status outcome;
  };

  size_t next() const { return first_ + tasks_.size(); }

  bool CanStart() const {
    return next() < estimates_.size() && (next() <= wanted_ || held_bytes_ < options_.budget_bytes);
  }

  // Each worker calls this too, so threads multiply only while there is work for them.
  void AddWorker() {
    if (!CanStart()) return;
    if (idle_workers_ > 0) return startable_.notify_one();
    if (workers_ >= options_.threads) return;
    try {
      std::thread([state = shared_from_this()] { state->Work(); }).detach();
      ++workers_;
    } catch (const std::system_error&) {
      // The workers that there are go on. Get reports it if there are none.
    }
  }

  void Work() {
    while (RunNext()) {
    }
  }

  bool RunNext() {
    const auto task = std::make_shared<Task>();
    std::unique_lock lock(mutex_);
    // A fast reader frees room for one task at a time, and a new thread costs as much as a mapping.
    constexpr std::chrono::milliseconds kLinger(20);
    ++idle_workers_;
    startable_.wait_for(lock, kLinger, [&] { return CanStart() || next() == estimates_.size(); });
    --idle_workers_;
    if (!CanStart()) {
      --workers_;
      return false;
    }
    const size_t index = next();
    // A floor, so that empty or tiny tasks do not all start at once.
    constexpr int64_t kLeastBytes = 64 << 10;
    const int64_t estimate = std::max(estimates_[index], kLeastBytes);
    task->bytes = static_cast<int64_t>(std::min<double>(estimate * growth_, kMaxLength));
    held_bytes_ += task->bytes;
    tasks_.push_back(task);
    AddWorker();
    lock.unlock();

    task->outcome = Caught([&] { task->chunks = load_(index); });
    int64_t bytes = 0;
    for (const auto& chunk : task->chunks) bytes += chunk->decoded_bytes;
    bytes = std::max(bytes, estimate);

    lock.lock();
    growth_ = static_cast<double>(bytes) / static_cast<double>(estimate);
    if (index >= first_) held_bytes_ += bytes - task->bytes;
    task->bytes = bytes;
    task->done = true;
    if (index < wanted_) finished_.notify_one();
    return true;
  }

  const std::vector<int64_t> estimates_;
  const std::function<Chunks(size_t)> load_;
  const Options options_;

  std::mutex mutex_;
  std::condition_variable finished_;
  std::condition_variable startable_;
  std::deque<std::shared_ptr<Task>> tasks_;  // Those that have started, from `first_` on.
  size_t first_ = 0;
  size_t wanted_ = 0;
  size_t workers_ = 0;
  size_t idle_workers_ = 0;
  int64_t held_bytes_ = 0;
  double growth_ = 1;  // How far the last task exceeded its estimate, as compressed text does.
};

ReadAhead::ReadAhead(std::vector<int64_t> estimates, std::function<Chunks(size_t)> load,
                     Options options)
    : state_(std::make_shared<State>(std::move(estimates), std::move(load), options)) {}

ReadAhead::~ReadAhead() { state_->Stop(); }

Chunks ReadAhead::Get(size_t first, size_t last) { return state_->Get(first, last); }

}  // namespace tf_arrow
