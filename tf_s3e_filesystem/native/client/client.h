// Sends S3 requests: addresses them, signs them and interprets the reply.

#ifndef TF_S3E_FILESYSTEM_NATIVE_CLIENT_CLIENT_H_
#define TF_S3E_FILESYSTEM_NATIVE_CLIENT_CLIENT_H_

#include <atomic>
#include <memory>
#include <utility>

#include "tf_s3e_filesystem/native/base/cancellation.h"
#include "tf_s3e_filesystem/native/base/process_local.h"
#include "tf_s3e_filesystem/native/client/protocol/config.h"
#include "tf_s3e_filesystem/native/client/protocol/message.h"

namespace s3e {

// Thread-safe, and usable in a forked child. Touches neither the network nor
// the credentials before the first request. Own it through a shared_ptr.
class Client : public std::enable_shared_from_this<Client> {
 public:
  explicit Client(ClientConfig config);
  ~Client();

  const ClientConfig& config() const { return config_; }

  // Makes one attempt, which it repeats only after learning the bucket's region,
  // renewing refused credentials or being sent an object unzipped. Does not block. `done` runs
  // once, on any thread and possibly before this returns, and must not block.
  void Send(std::shared_ptr<const Request> request, std::shared_ptr<Cancellation> cancellation,
            ReplyHandler done);

  // Whether the endpoint has ever answered this process, or has had no chance to for want of keys.
  bool WorthWaitingFor();
  bool HasBeenAnswered() const { return answered_; }

 private:
  struct Session;
  class Attempt;

  const ClientConfig config_;
  std::atomic<bool>& answered_;
  ProcessLocal<Session> session_;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_CLIENT_CLIENT_H_
