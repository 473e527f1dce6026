// One HTTP request and its reply on a pooled connection.
//
// This is the layer of the CRT below aws-c-s3. Its meta requests gather a whole
// part in a pool of their own before they hand over a byte, which costs a copy,
// memory outside our budget, and the progress that readers start early on.

#ifndef TF_S3E_FILESYSTEM_NATIVE_CLIENT_TRANSPORT_EXCHANGE_H_
#define TF_S3E_FILESYSTEM_NATIVE_CLIENT_TRANSPORT_EXCHANGE_H_

#include <chrono>
#include <memory>
#include <string>

#include "tf_s3e_filesystem/native/base/cancellation.h"
#include "tf_s3e_filesystem/native/client/protocol/config.h"
#include "tf_s3e_filesystem/native/client/protocol/message.h"
#include "tf_s3e_filesystem/native/client/transport/connection_pools.h"

namespace s3e {

struct HttpRequest {
  std::string method;
  // Path and query.
  std::string target;
  Headers headers;
  // Google rewrites this header on its way in, so it is not signed.
  bool accepts_gzip = false;
  Body body;
  std::shared_ptr<BodySink> sink;
  // Null leaves the request unsigned.
  std::shared_ptr<const Credentials> credentials;
  std::string region;
  // Names the other side in errors.
  std::string peer;
  // The longest silence once connected; 0 for no limit.
  std::chrono::milliseconds stall_timeout{0};
};

// Does not block. `done` runs once, with an OK status if a whole reply arrived,
// whatever its HTTP status.
void StartExchange(const Pool& pool, HttpRequest request, Cancellation* cancellation,
                   ReplyHandler done);

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_CLIENT_TRANSPORT_EXCHANGE_H_
