// Signature Version 4.

#ifndef TF_S3E_FILESYSTEM_NATIVE_CLIENT_PROTOCOL_SIGNING_H_
#define TF_S3E_FILESYSTEM_NATIVE_CLIENT_PROTOCOL_SIGNING_H_

#include <string_view>

#include "tf_s3e_filesystem/native/base/status.h"
#include "tf_s3e_filesystem/native/client/protocol/config.h"

struct aws_http_message;

namespace s3e {

// Adds the signature's headers. The payload is left out of the signature: TLS
// and a checksum header guard it at a fraction of SHA-256's cost.
Status Sign(const Credentials& credentials, std::string_view region, aws_http_message* message);

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_CLIENT_PROTOCOL_SIGNING_H_
