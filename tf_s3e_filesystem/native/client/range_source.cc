#include "tf_s3e_filesystem/native/client/range_source.h"

#include <algorithm>
#include <string>
#include <utility>

#include "tf_s3e_filesystem/native/client/protocol/address.h"
#include "tf_s3e_filesystem/native/client/protocol/encoding.h"

namespace s3e {
namespace {

// Passes on the requested bytes and no others, whatever the store made of the
// Range and If-Match headers.
class RangeSink : public BodySink {
 public:
  RangeSink(RangeRequest request, std::shared_ptr<RangeReceiver> receiver)
      : request_(std::move(request)), receiver_(std::move(receiver)) {}

  Status OnHeaders(const Reply& reply) override {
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
    receiver_->OnVersion({*size, std::string(etag)});
    answered_ = true;
    return {};
  }

  Status OnBody(std::string_view bytes) override {
    const size_t skipped = std::min<uint64_t>(unwanted_, bytes.size());
    unwanted_ -= skipped;
    bytes.remove_prefix(skipped);
    const size_t taken = std::min<uint64_t>(wanted_, bytes.size());
    wanted_ -= taken;
    if (taken > 0) receiver_->OnBody(bytes.data(), taken);
    return taken == bytes.size() ? Status() : Cancelled();
  }

  void OnDone(const Reply& reply) {
    Status status = reply.status;
    if (answered_ && wanted_ == 0) {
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

  std::unique_ptr<RangeCall> Start(const RangeRequest& range,
                                   std::shared_ptr<RangeReceiver> receiver) override {
    const auto sink = std::make_shared<RangeSink>(range, std::move(receiver));
    auto request = std::make_shared<Request>();
    request->method = range.length == 0 ? "HEAD" : "GET";
    request->bucket = range.object.bucket;
    request->key = range.object.key;
    request->headers = client_->config().customer_key_headers;
    request->patience = 0;
    request->sink = sink;
    if (range.length > 0) {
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
};

}  // namespace

std::shared_ptr<RangeSource> MakeRangeSource(std::shared_ptr<Client> client) {
  return std::make_shared<ClientRangeSource>(std::move(client));
}

}  // namespace s3e
