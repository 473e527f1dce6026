#include "tf_s3e_filesystem/native/runtime/settings.h"

#include <algorithm>

#include "tf_s3e_filesystem/native/client/protocol/encoding.h"

namespace s3e {

using std::chrono::milliseconds;

Settings::Settings(std::string_view packed) {
  const auto take = [&] {
    const std::string_view text = packed.substr(0, packed.find('\0'));
    packed.remove_prefix(std::min(text.size() + 1, packed.size()));
    return text;
  };
  while (!packed.empty()) {
    const std::string_view name = take();
    values_.emplace(name, take());
  }
}

ClientConfig Settings::Client() const {
  ClientConfig config;
  config.endpoint = {OriginAt("client.endpoint"), Text("client.base_path"),
                     Number("client.virtual_host") != 0, Text("client.region")};

  NetworkConfig& network = config.network;
  network.verify_tls = Number("client.verify_ssl") != 0;
  network.ca_file = Text("client.ca_file");
  network.ca_path = Text("client.ca_path");
  if (Has("client.proxy.host")) {
    network.proxy = {OriginAt("client.proxy"), Text("client.proxy.user"),
                     Text("client.proxy.password"), Text("client.proxy.bypass")};
  }
  network.connect_timeout = milliseconds(Number("client.connect_timeout_ms"));
  // Read-ahead keeps to the setting. Waiting readers, hedges and uploads must not queue behind it.
  constexpr uint32_t kSpareConnections = 64;
  network.max_connections = Number("client.max_connections") + kSpareConnections;

  if (Has("client.access_key")) {
    config.credentials = {Text("client.access_key"), Text("client.secret_key"),
                          Text("client.session_token")};
  }
  config.credentials_command = List("client.credentials_command");
  config.headers = HeadersAt("client.headers");
  config.customer_key_headers = HeadersAt("client.customer_key_headers");
  config.max_attempts = Number("client.max_attempts");
  config.stall_timeout = milliseconds(Number("client.stall_timeout_ms"));
  config.log_level = static_cast<LogLevel>(Number("client.log_level"));
  return config;
}

ReadOptions Settings::Read() const {
  ReadOptions options;
  options.block_size = Number("read.block_size");
  if (Has("read.prefetch_blocks")) options.prefetch_blocks = Number("read.prefetch_blocks");
  if (Has("read.memory_limit")) options.memory_limit = Number("read.memory_limit");
  options.spill_dir = Text("read.spill_dir");
  options.spill_limit = Number("read.spill_limit");
  options.cache_dir = Text("read.cache_dir");
  options.cache_limit = Number("read.cache_limit");
  options.max_connections = Number("client.max_connections");
  options.max_attempts = Number("client.max_attempts");
  options.stall_timeout = milliseconds(Number("client.stall_timeout_ms"));
  return options;
}

UploadOptions Settings::Upload() const {
  UploadOptions options;
  options.part_size = Number("upload.part_size");
  options.concurrency = Number("upload.concurrency");
  options.checksums = Number("upload.checksums") != 0;
  options.encryption_headers = HeadersAt("upload.encryption_headers");
  return options;
}

bool Settings::SameGroup(const Settings& other, const std::string& group) const {
  // A slash is the character after a dot.
  return std::equal(values_.lower_bound(group + "."), values_.lower_bound(group + "/"),
                    other.values_.lower_bound(group + "."), other.values_.lower_bound(group + "/"));
}

std::string Settings::Text(const std::string& name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? "" : found->second;
}

uint64_t Settings::Number(const std::string& name) const {
  return ParseNumber(Text(name)).value_or(0);
}

std::vector<std::string> Settings::List(const std::string& name) const {
  std::vector<std::string> items;
  for (auto [item, end] = values_.equal_range(name); item != end; ++item) {
    items.push_back(item->second);
  }
  return items;
}

Headers Settings::HeadersAt(const std::string& name) const {
  Headers headers;
  for (const std::string& line : List(name)) {
    const size_t colon = line.find(':');
    headers.emplace_back(line.substr(0, colon), line.substr(colon + 1));
  }
  return headers;
}

Origin Settings::OriginAt(const std::string& name) const {
  return {Number(name + ".tls") != 0, Text(name + ".host"),
          static_cast<uint16_t>(Number(name + ".port"))};
}

}  // namespace s3e
