#include "tf_s3e_filesystem/native/client/transport/connection_pools.h"

#include <aws/http/proxy.h>
#include <aws/io/socket.h>

#include "tf_s3e_filesystem/native/client/protocol/address.h"
#include "tf_s3e_filesystem/native/client/transport/event_loops.h"

namespace s3e {
namespace {

// S3 closes a connection that has idled for about twenty seconds.
constexpr uint64_t kIdleMilliseconds = 15000;

class TlsOptions {
 public:
  TlsOptions(aws_tls_ctx* context, const Origin& origin, HandshakeWaiters* waiters)
      : used_(origin.tls) {
    if (!used_) return;
    aws_tls_connection_options_init_from_ctx(&options_, context);
    const aws_byte_cursor name = Cursor(origin.host);
    aws_tls_connection_options_set_server_name(&options_, CrtAllocator(), &name);
    const auto on_handshake = [](aws_channel_handler*, aws_channel_slot*, int error,
                                 void* argument) {
      if (error != 0) static_cast<HandshakeWaiters*>(argument)->FailOldest(error);
    };
    aws_tls_connection_options_set_callbacks(&options_, on_handshake, nullptr, nullptr, waiters);
  }
  TlsOptions(const TlsOptions&) = delete;
  TlsOptions& operator=(const TlsOptions&) = delete;
  ~TlsOptions() { aws_tls_connection_options_clean_up(&options_); }

  const aws_tls_connection_options* get() const { return used_ ? &options_ : nullptr; }

 private:
  bool used_;
  aws_tls_connection_options options_{};
};

const char* NullIfEmpty(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

}  // namespace

Status ConnectionPools::Get(const Origin& origin, const Pool** pool) {
  const std::lock_guard lock(mutex_);
  Pool& known = pools_[Url(origin)];
  if (!known.manager) RETURN_IF_ERROR(Create(origin, &known));
  *pool = &known;
  return {};
}

Status ConnectionPools::LoadCertificates() {
  if (tls_) return {};
  aws_tls_ctx_options options;
  aws_tls_ctx_options_init_default_client(&options, CrtAllocator());
  aws_tls_ctx_options_set_verify_peer(&options, config_.verify_tls);
  aws_tls_ctx_options_set_minimum_tls_version(&options, AWS_IO_TLSv1_2);
  if (aws_tls_ctx_options_override_default_trust_store_from_path(
          &options, NullIfEmpty(config_.ca_path), NullIfEmpty(config_.ca_file)) == AWS_OP_SUCCESS) {
    tls_.reset(aws_tls_client_ctx_new(CrtAllocator(), &options));
  }
  const int error = aws_last_error();
  aws_tls_ctx_options_clean_up(&options);
  if (tls_) return {};
  std::string source = config_.ca_file.empty() ? config_.ca_path : config_.ca_file;
  if (source.empty()) source = "the system; name a bundle in S3E_CA_FILE";
  return {Code::kInvalidArgument,
          "cannot load CA certificates from " + source + ": " + DescribeCrtError(error)};
}

Status ConnectionPools::Create(const Origin& origin, Pool* pool) {
  const Proxy no_proxy{{false, "", 0}, "", "", ""};
  const Proxy& proxy = config_.proxy ? *config_.proxy : no_proxy;
  if (origin.tls || proxy.origin.tls) RETURN_IF_ERROR(LoadCertificates());
  auto waiters = std::make_unique<HandshakeWaiters>();
  const TlsOptions origin_tls(tls_.get(), origin, waiters.get());
  const TlsOptions proxy_tls(tls_.get(), proxy.origin, waiters.get());

  aws_socket_options socket{};
  socket.type = AWS_SOCKET_STREAM;
  socket.domain = AWS_SOCKET_IPV4;  // Replaced by each resolved address's own.
  socket.connect_timeout_ms = static_cast<uint32_t>(config_.connect_timeout.count());
  socket.tcp_nodelay = AWS_SOCKET_TCP_NODELAY_ON;

  aws_http_proxy_options proxy_options{};
  proxy_options.connection_type = origin.tls ? AWS_HPCT_HTTP_TUNNEL : AWS_HPCT_HTTP_FORWARD;
  proxy_options.host = Cursor(proxy.origin.host);
  proxy_options.port = proxy.origin.port;
  proxy_options.tls_options = proxy_tls.get();
  proxy_options.auth_type = proxy.user.empty() ? AWS_HPAT_NONE : AWS_HPAT_BASIC;
  proxy_options.auth_username = Cursor(proxy.user);
  proxy_options.auth_password = Cursor(proxy.password);
  proxy_options.no_proxy_hosts = Cursor(proxy.bypass);

  aws_http_connection_manager_options options{};
  options.bootstrap = Bootstrap();
  options.initial_window_size = SIZE_MAX;
  options.socket_options = &socket;
  options.tls_connection_options = origin_tls.get();
  options.host = Cursor(origin.host);
  options.port = origin.port;
  options.proxy_options = config_.proxy ? &proxy_options : nullptr;
  if (config_.proxy && origin.tls) {
    options.connection_acquisition_timeout_ms = TunnelTimeout(config_).count();
  }
  options.max_connections = config_.max_connections;
  options.max_connection_idle_in_milliseconds = kIdleMilliseconds;
  options.shutdown_complete_user_data = waiters.get();
  options.shutdown_complete_callback = [](void* argument) {
    delete static_cast<HandshakeWaiters*>(argument);
  };
  if (options.bootstrap != nullptr) {
    pool->manager.reset(aws_http_connection_manager_new(CrtAllocator(), &options));
  }
  if (pool->manager) {
    pool->waiters = waiters.release();
    return {};
  }
  return {Code::kInternal, "cannot start the HTTP client: " + DescribeCrtError(aws_last_error())};
}

}  // namespace s3e
