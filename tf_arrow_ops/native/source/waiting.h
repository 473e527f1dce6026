#ifndef TF_ARROW_OPS_NATIVE_SOURCE_WAITING_H_
#define TF_ARROW_OPS_NATIVE_SOURCE_WAITING_H_

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>

namespace tf_arrow {

// Waits until `is_done`, or throws Cancelled: after Ctrl-C, once Python is exiting, or once the
// work of this thread has been abandoned.
void WaitUntil(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
               const std::function<bool()>& is_done);

// While it lives, this thread reads ahead for someone else. Its waits end when `abandoned` is set,
// and not on Ctrl-C, after which the job may go on.
class InBackground {
 public:
  explicit InBackground(const std::atomic<bool>& abandoned);
  ~InBackground();
  InBackground(const InBackground&) = delete;
  InBackground& operator=(const InBackground&) = delete;
};

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_SOURCE_WAITING_H_
