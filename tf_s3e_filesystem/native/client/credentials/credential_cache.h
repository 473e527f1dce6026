// Credentials from a command, renewed before they expire.
//
// The command is botocore in a child process, which makes every source behave
// as in the AWS CLI. A call into this process's Python would need the GIL on
// TensorFlow's threads, also while the interpreter shuts down.

#ifndef TF_S3E_FILESYSTEM_NATIVE_CLIENT_CREDENTIALS_CREDENTIAL_CACHE_H_
#define TF_S3E_FILESYSTEM_NATIVE_CLIENT_CREDENTIALS_CREDENTIAL_CACHE_H_

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "tf_s3e_filesystem/native/base/status.h"
#include "tf_s3e_filesystem/native/client/protocol/config.h"

namespace s3e {

class CredentialCache : public std::enable_shared_from_this<CredentialCache> {
 public:
  using Handler = std::function<void(const Status&, std::shared_ptr<const Credentials>)>;

  // On success the command prints five lines: "ok", the access key, the secret
  // key, the token, and the seconds they have left (empty for no limit). On
  // failure it prints "failed", "unavailable" or "missing", then the reason. Keys
  // that are missing where there were some before count as unavailable.
  explicit CredentialCache(std::vector<std::string> command) : command_(std::move(command)) {}

  // Does not block. `handler` runs here, or later on another thread.
  void Get(Handler handler);

  // Has the next Get ask again, unless `refused` was replaced already or has
  // only just been fetched.
  void Invalidate(const std::shared_ptr<const Credentials>& refused);

  // Whether the command is running, or gave its keys a moment ago.
  bool HasHeldUpRequests();

 private:
  // The wall clock, because it runs on while the machine sleeps.
  using Clock = std::chrono::system_clock;

  void Fetch();

  const std::vector<std::string> command_;
  std::mutex mutex_;
  std::shared_ptr<const Credentials> credentials_;
  Status failure_;
  Clock::time_point fetched_;
  Clock::time_point renew_at_;
  Clock::time_point usable_until_;
  // The least time from one run of the command to the next.
  std::chrono::seconds quiet_{0};
  bool soon_refused_ = false;
  bool fetching_ = false;
  std::vector<Handler> waiting_;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_CLIENT_CREDENTIALS_CREDENTIAL_CACHE_H_
