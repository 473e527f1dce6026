// Where a bucket is found.

#ifndef TF_S3E_FILESYSTEM_NATIVE_CLIENT_PROTOCOL_ADDRESS_H_
#define TF_S3E_FILESYSTEM_NATIVE_CLIENT_PROTOCOL_ADDRESS_H_

#include <string>
#include <string_view>

#include "tf_s3e_filesystem/native/client/protocol/config.h"

namespace s3e {

struct Address {
  Origin origin;
  // The encoded path of the request.
  std::string path;
};

// An empty `key` addresses the bucket itself.
Address Locate(const EndpointConfig& endpoint, std::string_view region, const std::string& bucket,
               std::string_view key);

// The Host header: no port where it is the scheme's own.
std::string Authority(const Origin& origin);

std::string Url(const Origin& origin);

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_CLIENT_PROTOCOL_ADDRESS_H_
