// Repeats a request until it succeeds, fails for good or runs out of time.

#ifndef TF_S3E_FILESYSTEM_NATIVE_CLIENT_RETRYING_H_
#define TF_S3E_FILESYSTEM_NATIVE_CLIENT_RETRYING_H_

#include <memory>

#include "tf_s3e_filesystem/native/base/cancellation.h"
#include "tf_s3e_filesystem/native/client/client.h"
#include "tf_s3e_filesystem/native/client/protocol/message.h"

namespace s3e {

// Does not block. Errors name the object and count the attempts. The request
// must be safe to repeat.
void SendWithRetries(std::shared_ptr<Client> client, Request request,
                     std::shared_ptr<Cancellation> cancellation, ReplyHandler done);

// The same, waiting for the end or for Ctrl-C.
Reply SendAndWait(std::shared_ptr<Client> client, Request request);

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_CLIENT_RETRYING_H_
