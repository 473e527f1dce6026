#include "tf_s3e_filesystem/native/client/client.h"

#include <atomic>
#include <cstdio>
#include <map>
#include <mutex>
#include <string>

#include "tf_s3e_filesystem/native/base/inherited.h"
#include "tf_s3e_filesystem/native/client/credentials/credential_cache.h"
#include "tf_s3e_filesystem/native/client/protocol/address.h"
#include "tf_s3e_filesystem/native/client/protocol/outcome.h"
#include "tf_s3e_filesystem/native/client/transport/connection_pools.h"
#include "tf_s3e_filesystem/native/client/transport/event_loops.h"
#include "tf_s3e_filesystem/native/client/transport/exchange.h"

namespace s3e {
namespace {

// It outlasts a change of settings, unless that may be why the endpoint is out of reach.
std::atomic<bool>& AnsweredFlag(const ClientConfig& config) {
  struct Routes {
    std::map<std::string, std::atomic<bool>> answered;
  };
  const NetworkConfig& network = config.network;
  const std::string route = Url(config.endpoint.origin) + " " +
                            (network.proxy ? Url(network.proxy->origin) : "") + " " +
                            (network.verify_tls ? network.ca_file + " " + network.ca_path : "");
  return Inherited<Routes>()->answered[route];
}

}  // namespace

struct Client::Session {
  explicit Session(const ClientConfig& config) : pools(config.network) {
    if (config.credentials) {
      fixed_keys = std::make_shared<Credentials>(*config.credentials);
    } else if (!config.credentials_command.empty()) {
      renewed_keys = std::make_shared<CredentialCache>(config.credentials_command);
    }
  }

  ConnectionPools pools;
  std::shared_ptr<const Credentials> fixed_keys;
  std::shared_ptr<CredentialCache> renewed_keys;
  // Other stores may take the header as leave to compress what is stored plain.
  std::atomic<bool> always_accepts_gzip{false};
  std::mutex mutex;
  std::map<std::string, std::string> region_of_bucket;
};

class Client::Attempt : public std::enable_shared_from_this<Attempt> {
 public:
  Attempt(std::shared_ptr<Client> client, std::shared_ptr<const Request> request,
          std::shared_ptr<Cancellation> cancellation, ReplyHandler done)
      : client_(std::move(client)),
        config_(client_->config_),
        session_(client_->session_.Get(config_)),
        request_(std::move(request)),
        cancellation_(std::move(cancellation)),
        done_(std::move(done)),
        accepts_gzip_(ReadsObject() && session_.always_accepts_gzip) {}

  void Start() {
    if (!session_.renewed_keys) return Send(session_.fixed_keys);
    // Whichever comes first, the keys or a cancellation, carries on.
    const auto claimed = std::make_shared<std::atomic<bool>>(false);
    cancellation_->OnCancel([claimed, weak = weak_from_this()] {
      const auto self = weak.lock();
      if (!self || claimed->exchange(true)) return;
      RunAfter({}, [self] { self->done_(Reply::Failure(Cancelled())); });
    });
    session_.renewed_keys->Get([claimed, self = shared_from_this()](
                                   const Status& status, std::shared_ptr<const Credentials> keys) {
      if (claimed->exchange(true)) return;
      if (!status.ok()) return self->done_(Reply::Failure(status));
      self->Send(std::move(keys));
    });
  }

 private:
  bool ReadsObject() const {
    return (request_->method == "GET" || request_->method == "HEAD") && !request_->key.empty() &&
           request_->query.empty();
  }

  // A proxy that cannot reach the endpoint answers in its place.
  bool IsFromEndpoint(const Reply& reply) const {
    return reply.http_status != 0 && (!config_.network.proxy || reply.http_status < 500 ||
                                      !reply.Header("x-amz-request-id").empty());
  }

  void Send(std::shared_ptr<const Credentials> keys) {
    keys_ = std::move(keys);
    {
      const std::lock_guard lock(session_.mutex);
      const auto known = session_.region_of_bucket.find(request_->bucket);
      region_ = known == session_.region_of_bucket.end() ? config_.endpoint.region : known->second;
    }
    Transmit(*request_, [self = shared_from_this()](Reply reply) {
      const int status = reply.http_status;
      const bool unexplained = self->request_->method == "HEAD" && RegionNamedBy(reply).empty() &&
                               (status == 301 || status == 400 || status == 403);
      if (unexplained) return self->Explain(std::move(reply));
      self->Conclude(std::move(reply));
    });
  }

  // A refused HEAD has no body to say why, but the same GET does.
  void Explain(Reply refusal) {
    Request get = *request_;
    get.method = "GET";
    get.sink = nullptr;
    get.headers.emplace_back("range", "bytes=0-0");
    Transmit(get, [self = shared_from_this(), refusal = std::move(refusal)](const Reply& reply) {
      const bool alike = reply.http_status == refusal.http_status;
      self->Conclude(alike ? reply : refusal);
    });
  }

  void Conclude(Reply reply) {
    if (moved_ || !RegionNamedBy(reply).empty() || !IsMisdirected(reply)) {
      return Correct(std::move(reply));
    }
    // Whatever the status of a HEAD of the bucket, it names the region.
    Request head;
    head.method = "HEAD";
    head.bucket = request_->bucket;
    Transmit(head,
             [self = shared_from_this(), reply = std::move(reply)](const Reply& answer) mutable {
               reply.headers.emplace_back(kRegionHeader, answer.Header(kRegionHeader));
               self->Correct(std::move(reply));
             });
  }

  // Tries again if the reply shows a mistake of ours.
  void Correct(Reply reply) {
    const std::string_view region = RegionNamedBy(reply);
    if (!region.empty() && region != region_ && !std::exchange(moved_, true)) {
      const std::lock_guard lock(session_.mutex);
      session_.region_of_bucket[request_->bucket] = region;
    } else if (session_.renewed_keys && RefusesCredentials(reply) &&
               !std::exchange(renewed_, true)) {
      session_.renewed_keys->Invalidate(keys_);
    } else if (ReadsObject() && WasUnzipped(reply) && !std::exchange(accepts_gzip_, true)) {
      if (!reply.Header(kGooglesStoredEncoding).empty()) session_.always_accepts_gzip = true;
    } else {
      return done_(std::move(reply));
    }
    Start();
  }

  void Transmit(const Request& request, ReplyHandler done) {
    const Address address = Locate(config_.endpoint, region_, request.bucket, request.key);
    const Pool* pool = nullptr;
    if (Status status = session_.pools.Get(address.origin, &pool); !status.ok()) {
      return done(Reply::Failure(std::move(status)));
    }
    StartExchange(*pool, Compose(request, address), cancellation_.get(),
                  [self = shared_from_this(), method = request.method, document = request.document,
                   done = std::move(done)](Reply reply) {
                    if (reply.status.ok()) {
                      Interpret(document, &reply);
                    }
                    if (self->IsFromEndpoint(reply)) self->client_->answered_ = true;
                    self->Log(method, reply);
                    done(std::move(reply));
                  });
  }

  HttpRequest Compose(const Request& request, const Address& address) const {
    HttpRequest http;
    http.method = request.method;
    http.target = address.path;
    if (!request.query.empty()) http.target += "?" + request.query;
    http.headers = request.headers;
    http.headers.insert(http.headers.end(), config_.headers.begin(), config_.headers.end());
    http.headers.emplace_back("host", Authority(address.origin));
    if (request.method == "PUT" || request.method == "POST") {
      http.headers.emplace_back("content-length", std::to_string(request.body.bytes.size()));
    }
    http.accepts_gzip = accepts_gzip_;
    http.body = request.body;
    http.sink = request.sink;
    http.credentials = keys_;
    http.region = region_;
    http.peer = Url(address.origin);
    if (config_.network.proxy) {
      http.peer += " (proxy " + Url(config_.network.proxy->origin) + ")";
    }
    http.stall_timeout = config_.stall_timeout * request.patience;
    return http;
  }

  // The CRT's own log stays off, as it prints signed headers.
  void Log(const std::string& method, const Reply& reply) const {
    const LogLevel needed =
        reply.status.code() == Code::kUnavailable ? LogLevel::kRetries : LogLevel::kRequests;
    if (config_.log_level < needed) return;
    const std::string outcome =
        reply.status.ok() ? "HTTP " + std::to_string(reply.http_status) : reply.status.message();
    std::fprintf(stderr, "tf_s3e_filesystem: %s s3://%s/%s%s%s: %s\n", method.c_str(),
                 request_->bucket.c_str(), request_->key.c_str(),
                 request_->query.empty() ? "" : "?", request_->query.c_str(), outcome.c_str());
  }

  const std::shared_ptr<Client> client_;
  const ClientConfig& config_;
  Session& session_;
  const std::shared_ptr<const Request> request_;
  const std::shared_ptr<Cancellation> cancellation_;
  const ReplyHandler done_;
  std::shared_ptr<const Credentials> keys_;
  std::string region_;
  bool accepts_gzip_;
  bool moved_ = false;
  bool renewed_ = false;
};

Client::Client(ClientConfig config)
    : config_(std::move(config)), answered_(AnsweredFlag(config_)) {}

Client::~Client() = default;

bool Client::WorthWaitingFor() {
  if (answered_) return true;
  const auto& keys = session_.Get(config_).renewed_keys;
  return keys && keys->HasHeldUpRequests();
}

void Client::Send(std::shared_ptr<const Request> request,
                  std::shared_ptr<Cancellation> cancellation, ReplyHandler done) {
  std::make_shared<Attempt>(shared_from_this(), std::move(request), std::move(cancellation),
                            std::move(done))
      ->Start();
}

}  // namespace s3e
