#include "tf_s3e_filesystem/native/client/protocol/xml.h"

#include <aws/common/xml_parser.h>

#include "tf_s3e_filesystem/native/base/crt.h"

namespace s3e {
namespace {

int ReadChild(aws_xml_node* node, void* parent) {
  XmlElement& element = static_cast<XmlElement*>(parent)->children.emplace_back();
  element.name = View(aws_xml_node_get_name(node));
  if (element.name == "Contents" || element.name == "CommonPrefixes" || element.name == "Error" ||
      element.name == "TagSet" || element.name == "Tag") {
    return aws_xml_node_traverse(node, ReadChild, &element);
  }
  aws_byte_cursor body{};
  if (aws_xml_node_as_body(node, &body) != AWS_OP_SUCCESS) return AWS_OP_ERR;
  if (body.len == 0) return AWS_OP_SUCCESS;
  CrtBuffer text(body.len);
  const int result = aws_byte_buf_append_unescaped_xml(CrtAllocator(), body, text.get());
  element.text = text.str();
  return result;
}

int ReadRoot(aws_xml_node* node, void* root) {
  static_cast<XmlElement*>(root)->name = View(aws_xml_node_get_name(node));
  return aws_xml_node_traverse(node, ReadChild, root);
}

}  // namespace

std::string_view XmlElement::Text(std::string_view child) const {
  for (const XmlElement& element : children) {
    if (element.name == child) return element.text;
  }
  return {};
}

std::optional<XmlElement> ParseXml(std::string_view document) {
  XmlElement root;
  aws_xml_parser_options options{};
  options.doc = Cursor(document);
  options.on_root_encountered = ReadRoot;
  options.user_data = &root;
  if (document.empty() || aws_xml_parse(CrtAllocator(), &options) != 0 || root.name.empty()) {
    return std::nullopt;
  }
  return root;
}

std::string XmlLeaf(std::string_view name, std::string_view text) {
  std::string xml = "<" + std::string(name) + ">";
  for (const char c : text) {
    // A parser would turn a bare carriage return into a line feed.
    if (c == '<' || c == '>' || c == '&' || c == '\r' || c == '\n') {
      xml += "&#" + std::to_string(c) + ";";
    } else {
      xml += c;
    }
  }
  return xml + "</" + std::string(name) + ">";
}

}  // namespace s3e
