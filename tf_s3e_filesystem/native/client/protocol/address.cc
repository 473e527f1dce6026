#include "tf_s3e_filesystem/native/client/protocol/address.h"

#include <algorithm>

#include "tf_s3e_filesystem/native/client/protocol/encoding.h"

namespace s3e {
namespace {

// A wildcard certificate covers one label, so TLS rules out dots.
bool FitsHostName(const std::string& bucket, bool tls) {
  const auto fits = [tls](char c) {
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-' || (c == '.' && !tls);
  };
  return bucket.size() <= 63 && std::all_of(bucket.begin(), bucket.end(), fits);
}

}  // namespace

Address Locate(const EndpointConfig& endpoint, std::string_view region, const std::string& bucket,
               std::string_view key) {
  constexpr std::string_view kRegion = "{region}";
  Address address{endpoint.origin, endpoint.base_path};
  std::string& host = address.origin.host;
  if (const size_t at = host.find(kRegion); at != std::string::npos) {
    host.replace(at, kRegion.size(), region);
  }
  if (endpoint.virtual_host && FitsHostName(bucket, endpoint.origin.tls)) {
    host = bucket + "." + host;
    address.path += "/" + EncodePath(key);
  } else {
    address.path += "/" + bucket + (key.empty() ? "" : "/" + EncodePath(key));
  }
  return address;
}

std::string Authority(const Origin& origin) {
  const bool ipv6 = origin.host.find(':') != std::string::npos;
  std::string text = ipv6 ? "[" + origin.host + "]" : origin.host;
  if (origin.port != (origin.tls ? 443 : 80)) {
    text += ":" + std::to_string(origin.port);
  }
  return text;
}

std::string Url(const Origin& origin) {
  return (origin.tls ? "https://" : "http://") + Authority(origin);
}

}  // namespace s3e
