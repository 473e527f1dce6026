#include "tf_arrow_ops/native/dataset/workers.h"

#include <chrono>
#include <map>
#include <set>
#include <system_error>
#include <thread>
#include <utility>

#include "tf_arrow_ops/native/base/error.h"
#include "tf_arrow_ops/native/source/waiting.h"

namespace tf_arrow {

// Tasks are never freed under the lock: that can need the GIL, or cancel a transfer that wakes one.
class Workers::State : public std::enable_shared_from_this<State> {
 public:
  explicit State(size_t threads) : most_threads_(threads) {}

  void Add(int64_t number, Task task) {
    const std::lock_guard lock(mutex_);
    unfinished_[number].task = std::move(task);
    MakeReady(number);
  }

  bool WaitFor(int64_t number) {
    std::unique_lock lock(mutex_);
    if (unfinished_.count(number) == 0) return false;
    awaited_ = number;
    WaitUntil(finished_, lock, [&] {
      if (threads_ == 0) AddThread();
      if (threads_ == 0 && !ready_.empty()) {
        Fail(Code::kResourceExhausted, "cannot start a thread to read with");
      }
      return unfinished_.count(number) == 0;
    });
    return true;
  }

  void Stop() {
    std::map<int64_t, Entry> dropped;
    const std::lock_guard lock(mutex_);
    dropped.swap(unfinished_);
    ready_.clear();
    stopped_ = true;
    startable_.notify_all();
  }

 private:
  struct Entry {
    Task task;  // Empty while it runs.
    bool woken = false;
  };

  void MakeReady(int64_t number) {
    ready_.insert(number);
    AddThread();
  }

  // Each thread calls this too, so they multiply only while there is work for them.
  void AddThread() {
    if (ready_.empty()) return;
    if (idle_threads_ > 0) return startable_.notify_one();
    if (threads_ >= most_threads_) return;
    try {
      std::thread([state = shared_from_this()] { state->Work(); }).detach();
      ++threads_;
    } catch (const std::system_error&) {
      // The threads that there are go on. WaitFor reports it if there are none.
    }
  }

  void WakeTask(int64_t number) {
    const std::lock_guard lock(mutex_);
    const auto entry = unfinished_.find(number);
    if (entry == unfinished_.end()) return;
    entry->second.woken = true;
    if (entry->second.task) MakeReady(number);
  }

  void Work() {
    const InBackground background(stopped_);
    while (RunNext()) {
    }
  }

  bool RunNext() {
    Task task;
    std::unique_lock lock(mutex_);
    // A fast reader frees room for one task at a time, and a new thread costs as much as a mapping.
    constexpr std::chrono::milliseconds kLinger(50);
    ++idle_threads_;
    startable_.wait_for(lock, kLinger, [&] { return !ready_.empty() || stopped_; });
    --idle_threads_;
    if (ready_.empty()) {
      --threads_;
      return false;
    }
    const int64_t number = ready_.extract(ready_.begin()).value();
    task = std::exchange(unfinished_[number], {}).task;
    AddThread();
    lock.unlock();

    const bool done = task(number, [weak = weak_from_this(), number] {
      if (const auto state = weak.lock()) state->WakeTask(number);
    });
    if (done) task = nullptr;

    lock.lock();
    if (stopped_) return true;
    if (done) {
      unfinished_.erase(number);
      if (number == awaited_) finished_.notify_one();
    } else {
      Entry& entry = unfinished_[number];
      entry.task = std::move(task);
      if (entry.woken) ready_.insert(number);
    }
    return true;
  }

  const size_t most_threads_;
  std::atomic<bool> stopped_{false};
  std::mutex mutex_;
  std::condition_variable finished_;
  std::condition_variable startable_;
  std::map<int64_t, Entry> unfinished_;
  std::set<int64_t> ready_;
  int64_t awaited_ = -1;
  size_t threads_ = 0;
  size_t idle_threads_ = 0;
};

Workers::Workers(size_t threads) : state_(std::make_shared<State>(threads)) {}
Workers::~Workers() { state_->Stop(); }
int64_t Workers::Add(Task task) {
  state_->Add(next_number_, std::move(task));
  return next_number_++;
}

bool Workers::WaitFor(int64_t number) { return state_->WaitFor(number); }

}  // namespace tf_arrow
