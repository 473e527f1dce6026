// Cancels a request that passes through several asynchronous stages.

#ifndef TF_S3E_FILESYSTEM_NATIVE_BASE_CANCELLATION_H_
#define TF_S3E_FILESYSTEM_NATIVE_BASE_CANCELLATION_H_

#include <functional>
#include <mutex>
#include <utility>

#include "tf_s3e_filesystem/native/base/status.h"

namespace s3e {

inline Status Cancelled() { return {Code::kCancelled, "the request was cancelled"}; }

class Cancellation {
 public:
  // Says how to end the stage that is starting. `stop` runs at once if Cancel
  // came first, and must be harmless after its stage is over.
  void OnCancel(std::function<void()> stop) {
    std::unique_lock lock(mutex_);
    if (!cancelled_) return stop_.swap(stop);
    lock.unlock();
    stop();
  }

  void Cancel() {
    std::unique_lock lock(mutex_);
    cancelled_ = true;
    const auto stop = std::exchange(stop_, nullptr);
    lock.unlock();
    if (stop) stop();
  }

 private:
  std::mutex mutex_;
  bool cancelled_ = false;
  std::function<void()> stop_;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_BASE_CANCELLATION_H_
