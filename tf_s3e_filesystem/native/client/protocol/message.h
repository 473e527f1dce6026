// An S3 request and its reply.

#ifndef TF_S3E_FILESYSTEM_NATIVE_CLIENT_PROTOCOL_MESSAGE_H_
#define TF_S3E_FILESYSTEM_NATIVE_CLIENT_PROTOCOL_MESSAGE_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "tf_s3e_filesystem/native/base/status.h"
#include "tf_s3e_filesystem/native/client/protocol/config.h"
#include "tf_s3e_filesystem/native/client/protocol/xml.h"

namespace s3e {

// Bytes that stay valid and unchanged while `owner` lives.
struct Body {
  std::shared_ptr<const void> owner;
  std::string_view bytes;

  static Body Of(std::string text) {
    auto owner = std::make_shared<const std::string>(std::move(text));
    return {owner, *owner};
  }
};

struct Reply {
  Status status;
  // 0 when no reply came.
  int http_status = 0;
  Headers headers;
  // Empty when it went to a BodySink.
  std::string body;
  // The parsed body of an error, or of a request that names a `document`.
  XmlElement document;
  uint32_t attempts = 1;

  static Reply Failure(Status status) {
    Reply reply;
    reply.status = std::move(status);
    return reply;
  }

  // Empty if absent.
  std::string_view Header(std::string_view name) const {
    for (const auto& [key, value] : headers) {
      if (key == name) return value;
    }
    return {};
  }

  // Such as "NoSuchKey".
  std::string_view ErrorCode() const { return document.Text("Code"); }
};

// Takes the body of a successful reply as it arrives, on a network thread.
class BodySink {
 public:
  virtual ~BodySink() = default;
  // A failure from either ends the request with that status.
  virtual Status OnHeaders(const Reply& reply) = 0;
  virtual Status OnBody(std::string_view bytes) = 0;
};

struct Request {
  std::string method;
  std::string bucket;
  std::string key;
  // Encoded, without the question mark.
  std::string query;
  Headers headers;
  Body body;
  // The root element that a success must hold. S3 sends the status of a long
  // operation before it knows the outcome, so a 200 alone proves nothing.
  std::string document;
  // The silence allowed, in stall timeouts. 0 leaves timing to the caller.
  int patience = 1;
  // It cleans up after a failure or Ctrl-C, so it neither ends at once nor waits out an outage.
  bool tidying = false;
  std::shared_ptr<BodySink> sink;
};

using ReplyHandler = std::function<void(Reply)>;

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_CLIENT_PROTOCOL_MESSAGE_H_
