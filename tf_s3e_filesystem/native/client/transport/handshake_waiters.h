// Tells a request at once that the TLS handshake of its connection has failed.
//
// Against timing attacks, s2n keeps a failed connection for 10 to 30 seconds, and the pool learns
// of it only then. By that time the request has been given up as stalled, and its error would not
// mention the certificate.

#ifndef TF_S3E_FILESYSTEM_NATIVE_CLIENT_TRANSPORT_HANDSHAKE_WAITERS_H_
#define TF_S3E_FILESYSTEM_NATIVE_CLIENT_TRANSPORT_HANDSHAKE_WAITERS_H_

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <utility>

namespace s3e {

class HandshakeWaiters {
 public:
  // Returns a ticket for Remove. `on_failure` takes a CRT error.
  uint64_t Add(std::function<void(int)> on_failure) {
    const std::lock_guard lock(mutex_);
    waiters_.emplace(++last_ticket_, std::move(on_failure));
    return last_ticket_;
  }

  void Remove(uint64_t ticket) {
    const std::lock_guard lock(mutex_);
    waiters_.erase(ticket);
  }

  // Each waiter has caused one connection, so each failure ends one wait.
  void FailOldest(int error) {
    std::unique_lock lock(mutex_);
    if (waiters_.empty()) return;
    const auto oldest = waiters_.extract(waiters_.begin());
    lock.unlock();
    oldest.mapped()(error);
  }

 private:
  std::mutex mutex_;
  uint64_t last_ticket_ = 0;
  std::map<uint64_t, std::function<void(int)>> waiters_;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_CLIENT_TRANSPORT_HANDSHAKE_WAITERS_H_
