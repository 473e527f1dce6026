#include "tf_s3e_filesystem/native/store/attributes.h"

#include <algorithm>
#include <string>
#include <string_view>

#include "tf_s3e_filesystem/native/client/protocol/encoding.h"

namespace s3e {
namespace {

constexpr std::string_view kEncryption = "x-amz-server-side-encryption";

bool IsEncryption(const Headers::value_type& header) {
  return StartsWith(header.first, kEncryption);
}

bool IsCopied(std::string_view name) {
  return StartsWith(name, "x-amz-meta-") || name == "content-type" || name == "content-encoding" ||
         name == "content-language" || name == "content-disposition" || name == "cache-control" ||
         name == "expires";
}

}  // namespace

Headers AttributesOf(const Reply& reply) {
  // To ask for S3's own key would overrule a bucket whose default is a KMS key.
  const bool has_kms_key = StartsWith(reply.Header(kEncryption), "aws:kms");
  Headers attributes;
  for (const auto& header : reply.headers) {
    const std::string& name = header.first;
    if (IsCopied(name) || name == "x-amz-storage-class" ||
        name == "x-amz-website-redirect-location" || (has_kms_key && IsEncryption(header))) {
      attributes.push_back(header);
    }
  }
  return attributes;
}

Headers LeftBehindByCopy(const Headers& attributes) {
  Headers left;
  for (const auto& header : attributes) {
    if (!IsCopied(header.first)) left.push_back(header);
  }
  return left;
}

bool HasEncryption(const Headers& attributes) {
  return std::any_of(attributes.begin(), attributes.end(), IsEncryption);
}

void DropEncryption(Headers* attributes) {
  attributes->erase(std::remove_if(attributes->begin(), attributes->end(), IsEncryption),
                    attributes->end());
}

Headers::value_type TagsHeader(const XmlElement& tagging) {
  std::string text;
  for (const XmlElement& set : tagging.children) {
    for (const XmlElement& tag : set.children) {
      text += (text.empty() ? "" : "&") + EncodeParameter(tag.Text("Key")) + "=" +
              EncodeParameter(tag.Text("Value"));
    }
  }
  return {"x-amz-tagging", text};
}

}  // namespace s3e
