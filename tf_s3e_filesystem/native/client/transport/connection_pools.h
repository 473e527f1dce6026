// Kept-alive connections, a pool for each origin.

#ifndef TF_S3E_FILESYSTEM_NATIVE_CLIENT_TRANSPORT_CONNECTION_POOLS_H_
#define TF_S3E_FILESYSTEM_NATIVE_CLIENT_TRANSPORT_CONNECTION_POOLS_H_

#include <aws/http/connection_manager.h>
#include <aws/io/tls_channel_handler.h>

#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "tf_s3e_filesystem/native/base/crt.h"
#include "tf_s3e_filesystem/native/base/status.h"
#include "tf_s3e_filesystem/native/client/protocol/config.h"
#include "tf_s3e_filesystem/native/client/transport/handshake_waiters.h"

namespace s3e {

struct Pool {
  CrtPtr<aws_http_connection_manager, aws_http_connection_manager_release> manager;
  // Belongs to the manager, which frees it after its last connection.
  HandshakeWaiters* waiters = nullptr;
};

// Thread-safe.
class ConnectionPools {
 public:
  explicit ConnectionPools(NetworkConfig config) : config_(std::move(config)) {}

  // Connects nothing yet. The pool lives as long as this object.
  Status Get(const Origin& origin, const Pool** pool);

 private:
  Status LoadCertificates();
  Status Create(const Origin& origin, Pool* pool);

  const NetworkConfig config_;
  std::mutex mutex_;
  CrtPtr<aws_tls_ctx, aws_tls_ctx_release> tls_;
  std::map<std::string, Pool> pools_;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_CLIENT_TRANSPORT_CONNECTION_POOLS_H_
