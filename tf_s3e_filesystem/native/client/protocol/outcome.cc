#include "tf_s3e_filesystem/native/client/protocol/outcome.h"

#include <aws/http/http.h>

#include <algorithm>
#include <initializer_list>
#include <string>
#include <utility>

namespace s3e {
namespace {

bool OneOf(std::string_view text, std::initializer_list<std::string_view> set) {
  return std::find(set.begin(), set.end(), text) != set.end();
}

Code Classify(int http_status, std::string_view error) {
  if (OneOf(error, {"InternalError", "SlowDown", "ServiceUnavailable", "RequestTimeout",
                    "IncompleteBody", "BadDigest", "OperationAborted", "ConditionalRequestConflict",
                    "KMS.ThrottlingException"})) {
    return Code::kUnavailable;
  }
  if (OneOf(error, {"ExpiredToken", "InvalidToken", "TokenRefreshRequired"})) {
    return Code::kUnauthenticated;
  }
  // Google's S3 interface sends this with status 400.
  if (error == "NotImplemented") return Code::kUnimplemented;
  if (error == "QuotaExceeded") return Code::kResourceExhausted;
  switch (http_status) {
    case 200:
      return Code::kUnknown;
    case 401:
    case 407:
      return Code::kUnauthenticated;
    case 403:
      return Code::kPermissionDenied;
    case 404:
      return Code::kNotFound;
    case 408:
    case 429:
      return Code::kUnavailable;
    case 412:
      return Code::kFailedPrecondition;
    case 416:
      return Code::kOutOfRange;
    case 501:
      return Code::kUnimplemented;
    case 507:
      return Code::kResourceExhausted;
    default:
      return http_status >= 500 ? Code::kUnavailable : Code::kInvalidArgument;
  }
}

// Quotes only the code and the message: other elements of an error document
// echo the access key, the token and the text that was signed.
std::string Describe(const Reply& reply) {
  constexpr size_t kLongestMessage = 600;
  std::string text = "HTTP " + std::to_string(reply.http_status) + " ";
  text += reply.ErrorCode().empty() ? aws_http_status_text(reply.http_status) : reply.ErrorCode();
  if (auto message = reply.document.Text("Message"); !message.empty()) {
    text.append(": ").append(message.substr(0, kLongestMessage));
  }
  return text;
}

}  // namespace

void Interpret(std::string_view expected, Reply* reply) {
  const bool accepted = reply->http_status / 100 == 2;
  if (accepted && expected.empty()) return;
  reply->document = ParseXml(reply->body).value_or(XmlElement{});
  if (!accepted || reply->document.name == "Error") {
    reply->status = {Classify(reply->http_status, reply->ErrorCode()), Describe(*reply)};
  } else if (reply->document.name != expected) {
    reply->status = {Code::kUnavailable, Describe(*reply) + " without the expected " +
                                             std::string(expected) + " document"};
  }
}

bool IsMisdirected(const Reply& reply) {
  return reply.http_status / 100 == 3 ||
         OneOf(reply.ErrorCode(),
               {"AuthorizationHeaderMalformed", "IllegalLocationConstraintException"});
}

std::string_view RegionNamedBy(const Reply& reply) {
  if (reply.http_status != 400 && reply.http_status / 100 != 3) return {};
  std::string_view region = reply.Header(kRegionHeader);
  if (region.empty()) region = reply.document.Text("Region");
  // It becomes part of a host name.
  const bool plain = std::all_of(region.begin(), region.end(),
                                 [](char c) { return aws_isalnum(c) || c == '-' || c == '_'; });
  return plain ? region : std::string_view();
}

bool IsHopeless(const Reply& reply) {
  // A web server's page, in place of a document of S3's.
  const bool foreign =
      reply.http_status / 100 == 2 && reply.body.find("<html") != std::string::npos;
  return foreign || reply.http_status == 505 || reply.ErrorCode() == "BadDigest";
}

bool WasUnzipped(const Reply& reply) {
  if (reply.http_status != 200 || !reply.Header("content-encoding").empty()) return false;
  return reply.Header(kGooglesStoredEncoding) == "gzip" || reply.Header("content-length").empty();
}

bool RefusesCredentials(const Reply& reply) {
  return reply.status.code() == Code::kUnauthenticated ||
         OneOf(reply.ErrorCode(), {"InvalidAccessKeyId", "InvalidTokenId"});
}

}  // namespace s3e
