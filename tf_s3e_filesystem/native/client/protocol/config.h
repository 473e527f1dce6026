// How to reach and address a store. Python has checked every value.

#ifndef TF_S3E_FILESYSTEM_NATIVE_CLIENT_PROTOCOL_CONFIG_H_
#define TF_S3E_FILESYSTEM_NATIVE_CLIENT_PROTOCOL_CONFIG_H_

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tf_s3e_filesystem/native/base/retries.h"

namespace s3e {

// Names are in lower case.
using Headers = std::vector<std::pair<std::string, std::string>>;

struct Credentials {
  std::string access_key;
  std::string secret_key;
  std::string session_token;
};

struct Origin {
  bool tls = true;
  // An IPv6 address has no brackets here.
  std::string host;
  uint16_t port = 443;
};

struct Proxy {
  Origin origin;
  std::string user;
  std::string password;
  // Hosts to reach directly, written as in NO_PROXY.
  std::string bypass;
};

struct NetworkConfig {
  bool verify_tls = true;
  // With both empty, the system's certificates are trusted.
  std::string ca_file;
  std::string ca_path;
  std::optional<Proxy> proxy;
  std::chrono::milliseconds connect_timeout{5000};
  uint32_t max_connections = 192;
};

// Nothing else limits a proxy's answer to CONNECT. The time includes the wait for a free
// connection and s2n's pause after a failed handshake, so it is long: a minute by default.
inline std::chrono::milliseconds TunnelTimeout(const NetworkConfig& config) {
  return 12 * config.connect_timeout;
}

struct EndpointConfig {
  // "{region}" in the host stands for the bucket's region.
  Origin origin;
  // Empty, or a path that starts with a slash and does not end with one.
  std::string base_path;
  bool virtual_host = false;
  // Assumed for a bucket until the store names another.
  std::string region = "us-east-1";
};

enum class LogLevel : uint8_t { kOff, kRetries, kRequests };

struct ClientConfig {
  EndpointConfig endpoint;
  NetworkConfig network;
  // Requests are signed with `credentials`, or else with what the command
  // prints. With neither they are unsigned.
  std::optional<Credentials> credentials;
  std::vector<std::string> credentials_command;
  // Sent with every request.
  Headers headers;
  // The customer's encryption key, sent wherever an object's bytes are used.
  Headers customer_key_headers;
  RetryPolicy retry;
  std::chrono::milliseconds stall_timeout{10000};
  LogLevel log_level = LogLevel::kOff;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_CLIENT_PROTOCOL_CONFIG_H_
