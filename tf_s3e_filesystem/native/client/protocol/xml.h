// The XML documents of the S3 API.

#ifndef TF_S3E_FILESYSTEM_NATIVE_CLIENT_PROTOCOL_XML_H_
#define TF_S3E_FILESYSTEM_NATIVE_CLIENT_PROTOCOL_XML_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace s3e {

struct XmlElement {
  std::string name;
  std::string text;
  std::vector<XmlElement> children;

  // Of the first child with that name; empty if there is none.
  std::string_view Text(std::string_view child) const;
};

// Gives children to the root and to Contents, CommonPrefixes, Error, TagSet and Tag; every
// other element is text. Nothing comes of a malformed or cut document.
std::optional<XmlElement> ParseXml(std::string_view document);

// <name>text</name>, with `text` escaped.
std::string XmlLeaf(std::string_view name, std::string_view text);

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_CLIENT_PROTOCOL_XML_H_
