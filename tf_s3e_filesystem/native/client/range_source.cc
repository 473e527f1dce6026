#include "tf_s3e_filesystem/native/client/range_source.h"

#include <algorithm>
#include <string>
#include <utility>

#include "tf_s3e_filesystem/native/client/protocol/address.h"
#include "tf_s3e_filesystem/native/client/protocol/checksum.h"
#include "tf_s3e_filesystem/native/client/protocol/encoding.h"
#include "tf_s3e_filesystem/native/client/protocol/outcome.h"
#include "tf_s3e_filesystem/native/client/size_guesses.h"

namespace s3e {
namespace {

// Its size is unknown, so the reply may turn out to hold all of it.
bool OpensObject(const RangeRequest& request) {
  return request.offset == 0 && request.length > 0 && request.if_match.empty();
}

bool IsConfidential(const Reply& reply) {
  return StartsWith(reply.Header("x-amz-server-side-encryption"), "aws:kms") ||
         !reply.Header("x-amz-server-side-encryption-customer-algorithm").empty() ||
         !reply.Header("x-goog-encryption-kms-key-name").empty();
}

// Passes on the requested bytes and no others, whatever the store made of the
// Range and If-Match headers.
class RangeSink : public BodySink {
 public:
  RangeSink(RangeRequest request, std::shared_ptr<RangeReceiver> receiver,
            std::shared_ptr<ProcessLocal<SizeGuesses>> guesses)
      : request_(std::move(request)),
        receiver_(std::move(receiver)),
        guesses_(std::move(guesses)) {}

  Status OnHeaders(const Reply& reply) override {
    if (WasUnzipped(reply)) {
      return {Code::kInternal, "the store sends the object decompressed, or with no length"};
    }
    std::optional<uint64_t> first = 0;
    auto size = ParseNumber(reply.Header("content-length"));
    if (reply.http_status == 206) {
      // "bytes FIRST-LAST/SIZE"
      std::string_view range = reply.Header("content-range");
      range.remove_prefix(range.find(' ') + 1);
      first = ParseNumber(range.substr(0, range.find('-')));
      size = ParseNumber(range.substr(range.find('/') + 1));
    }
    if (!first || !size || *first > request_.offset) {
      return {Code::kInternal, "the reply does not say which bytes it holds (Content-Range: " +
                                   std::string(reply.Header("content-range")) + ")"};
    }
    const std::string_view etag = reply.Header("etag");
    if (!request_.if_match.empty() && BareEtag(etag) != BareEtag(request_.if_match)) {
      return {Code::kFailedPrecondition, "the object's ETag has changed"};
    }
    if (request_.length > 0 && request_.offset >= *size) {
      return {Code::kOutOfRange, "the range starts past the object's end"};
    }
    unwanted_ = request_.offset - *first;
    wanted_ = std::min(request_.length, *size - request_.offset);
    if (wanted_ > 0 && wanted_ == *size) checksum_ = Checksum::StatedBy(reply);
    // A store that checks ranges needs no guesses.
    if (OpensObject(request_) && !(checksum_ && reply.http_status == 206)) {
      guesses_->Get().Learn(request_, *size);
    }
    receiver_->OnVersion({*size, std::string(etag), IsConfidential(reply)}, checksum_ != nullptr);
    answered_ = true;
    return {};
  }

  Status OnBody(std::string_view bytes) override {
    const size_t skipped = std::min<uint64_t>(unwanted_, bytes.size());
    unwanted_ -= skipped;
    bytes.remove_prefix(skipped);
    const size_t taken = std::min<uint64_t>(wanted_, bytes.size());
    wanted_ -= taken;
    if (checksum_ && taken > 0) {
      checksum_->Add(bytes.substr(0, taken));
      if (wanted_ == 0) RETURN_IF_ERROR(checksum_->Verify());
    }
    if (taken > 0) receiver_->OnBody(bytes.data(), taken);
    return taken == bytes.size() ? Status() : Cancelled();
  }

  void OnDone(const Reply& reply) {
    Status status = reply.status;
    if (answered_ && wanted_ == 0 && status.code() != Code::kDataLoss) {
      status = {};
    } else if (status.ok()) {
      status = {Code::kUnavailable,
                "the reply ended " + std::to_string(wanted_) + " bytes before its range did"};
    }
    std::exchange(receiver_, nullptr)->OnDone(status, reply.http_status);
  }

 private:
  const RangeRequest request_;
  std::shared_ptr<RangeReceiver> receiver_;
  const std::shared_ptr<ProcessLocal<SizeGuesses>> guesses_;
  std::unique_ptr<Checksum> checksum_;
  bool answered_ = false;
  uint64_t unwanted_ = 0;
  uint64_t wanted_ = 0;
};

struct Call : RangeCall {
  void Cancel() override { cancellation->Cancel(); }

  std::shared_ptr<Cancellation> cancellation = std::make_shared<Cancellation>();
};

class ClientRangeSource : public RangeSource {
 public:
  explicit ClientRangeSource(std::shared_ptr<Client> client) : client_(std::move(client)) {}

  std::string Endpoint() const override {
    const EndpointConfig& endpoint = client_->config().endpoint;
    return Url(endpoint.origin) + endpoint.base_path;
  }

  bool WorthWaitingFor() const override { return client_->WorthWaitingFor(); }

  // In a tunnel the CRT keeps the result of the handshake from HandshakeWaiters.
  std::chrono::milliseconds TimeToConnect() const override {
    const ClientConfig& config = client_->config();
    const bool tunnelled = config.network.proxy && config.endpoint.origin.tls;
    if (!tunnelled || client_->HasBeenAnswered()) return std::chrono::milliseconds(0);
    return TunnelTimeout(config.network);
  }

  std::unique_ptr<RangeCall> Start(const RangeRequest& range,
                                   std::shared_ptr<RangeReceiver> receiver) override {
    const auto sink = std::make_shared<RangeSink>(range, std::move(receiver), guesses_);
    auto request = std::make_shared<Request>();
    request->method = range.length == 0 ? "HEAD" : "GET";
    request->bucket = range.object.bucket;
    request->key = range.object.key;
    request->headers = client_->config().customer_key_headers;
    request->patience = 0;
    request->sink = sink;
    if (range.whole || OpensObject(range)) {
      request->headers.emplace_back("x-amz-checksum-mode", "ENABLED");
    }
    const bool whole = range.whole || (OpensObject(range) && guesses_->Get().FitsIn(range));
    if (range.length > 0 && !whole) {
      request->headers.emplace_back("range", "bytes=" + std::to_string(range.offset) + "-" +
                                                 std::to_string(range.offset + range.length - 1));
    }
    if (!range.if_match.empty()) {
      request->headers.emplace_back("if-match", range.if_match);
    }
    auto call = std::make_unique<Call>();
    client_->Send(std::move(request), call->cancellation,
                  [sink](const Reply& reply) { sink->OnDone(reply); });
    return call;
  }

 private:
  const std::shared_ptr<Client> client_;
  const std::shared_ptr<ProcessLocal<SizeGuesses>> guesses_ =
      std::make_shared<ProcessLocal<SizeGuesses>>();
};

}  // namespace

std::shared_ptr<RangeSource> MakeRangeSource(std::shared_ptr<Client> client) {
  return std::make_shared<ClientRangeSource>(std::move(client));
}

}  // namespace s3e
