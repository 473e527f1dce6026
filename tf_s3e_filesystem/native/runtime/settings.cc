#include "tf_s3e_filesystem/native/runtime/settings.h"

#include <chrono>
#include <optional>
#include <string>

namespace s3e {
namespace {

using std::chrono::milliseconds;
using tf_ingest::Value;

std::string Text(const Value& value) { return value.is_null() ? "" : value.string(); }

template <typename Integer>
std::optional<Integer> Optional(const Value& value) {
  return value.is_null() ? std::nullopt : std::optional<Integer>(value.integer());
}

Headers HeadersOf(const Value& pairs) {
  Headers headers;
  for (const Value& pair : pairs.list()) {
    headers.emplace_back(pair.list().at(0).string(), pair.list().at(1).string());
  }
  return headers;
}

Origin OriginOf(const Value& origin) {
  return {origin["tls"].flag(), origin["host"].string(),
          static_cast<uint16_t>(origin["port"].integer())};
}

RetryPolicy RetryPolicyOf(const Value& client) {
  return {milliseconds(client["retry_timeout_ms"].integer()),
          Optional<uint32_t>(client["max_attempts"])};
}

}  // namespace

ClientConfig ClientConfigOf(const Value& settings) {
  const Value& client = settings["client"];
  ClientConfig config;
  config.endpoint = {OriginOf(client["endpoint"]), client["base_path"].string(),
                     client["virtual_host"].flag(), client["region"].string()};

  NetworkConfig& network = config.network;
  network.verify_tls = client["verify_ssl"].flag();
  network.ca_file = Text(client["ca_file"]);
  network.ca_path = Text(client["ca_path"]);
  if (const Value& proxy = client["proxy"]; !proxy.is_null()) {
    network.proxy = {OriginOf(proxy), proxy["user"].string(), proxy["password"].string(),
                     Text(proxy["bypass"])};
  }
  network.connect_timeout = milliseconds(client["connect_timeout_ms"].integer());
  // Read-ahead keeps to the setting. Waiting readers, hedges and uploads must not queue behind it.
  constexpr uint32_t kSpareConnections = 64;
  network.max_connections = client["max_connections"].integer() + kSpareConnections;

  if (const Value& keys = client["keys"]; !keys.is_null()) {
    config.credentials = {keys["access_key"].string(), keys["secret_key"].string(),
                          Text(keys["session_token"])};
  }
  for (const Value& word : client["credentials_command"].list()) {
    config.credentials_command.push_back(word.string());
  }
  config.headers = HeadersOf(client["headers"]);
  config.customer_key_headers = HeadersOf(client["customer_key_headers"]);
  config.retry = RetryPolicyOf(client);
  config.stall_timeout = milliseconds(client["stall_timeout_ms"].integer());
  config.log_level = static_cast<LogLevel>(client["log_level"].integer());
  return config;
}

ReadOptions ReadOptionsOf(const Value& settings) {
  const Value& read = settings["read"];
  const Value& client = settings["client"];
  ReadOptions options;
  options.block_size = read["block_size"].integer();
  options.prefetch_blocks = Optional<uint32_t>(read["prefetch_blocks"]);
  options.memory_limit = Optional<uint64_t>(read["memory_limit"]);
  options.spill_dir = Text(read["spill_dir"]);
  options.spill_limit = read["spill_limit"].integer();
  options.cache_dir = Text(read["cache_dir"]);
  options.cache_limit = read["cache_limit"].integer();
  options.max_connections = client["max_connections"].integer();
  options.retry = RetryPolicyOf(client);
  options.stall_timeout = milliseconds(client["stall_timeout_ms"].integer());
  return options;
}

UploadOptions UploadOptionsOf(const Value& settings) {
  const Value& upload = settings["upload"];
  UploadOptions options;
  options.part_size = upload["part_size"].integer();
  options.concurrency = upload["concurrency"].integer();
  options.checksums = upload["checksums"].flag();
  options.encryption_headers = HeadersOf(upload["encryption_headers"]);
  return options;
}

}  // namespace s3e
