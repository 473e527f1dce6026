// Whether and when a failed request is repeated.

#ifndef TF_S3E_FILESYSTEM_NATIVE_BASE_RETRIES_H_
#define TF_S3E_FILESYSTEM_NATIVE_BASE_RETRIES_H_

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "tf_s3e_filesystem/native/base/status.h"
#include "tf_s3e_filesystem/native/base/task_queue.h"

namespace s3e {

struct RetryPolicy {
  // How long a request may go on failing.
  std::chrono::milliseconds timeout = std::chrono::minutes(5);
  // Takes the place of the timeout.
  std::optional<uint32_t> max_attempts;
  // The pause before the second attempt. It doubles for each later one.
  std::chrono::milliseconds first_pause{100};
};

// The attempts at one request. Not thread-safe.
class Retries {
 public:
  explicit Retries(const RetryPolicy& policy) : policy_(policy) {}

  // Call as each attempt starts.
  void Begin();
  // The pause before the next attempt, or nothing if there is to be none. An outage is waited out;
  // a failure that does not look like one gets a few seconds.
  std::optional<Clock::duration> AfterFailure(const std::string& url, const Status& failure,
                                              int http_status, bool is_outage);
  // The request has ended, or has got somewhere, so its failures are forgotten.
  void Reset();

  uint32_t attempts() const { return attempts_; }
  // `failure`, with how long it was tried.
  Status GiveUp(const Status& failure) const;

 private:
  class Trouble;

  const RetryPolicy policy_;
  uint32_t attempts_ = 0;
  uint32_t failures_ = 0;
  Clock::time_point since_;
  std::shared_ptr<Trouble> trouble_;
};

// Whether some request of this process has failed and is being repeated.
bool AnyRequestIsFailing();

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_BASE_RETRIES_H_
