#include "tf_s3e_filesystem/native/filesystem/path.h"

#include <algorithm>
#include <cerrno>

namespace s3e {
namespace {

// Wider than today's rules, which old buckets and other stores predate.
bool IsBucketCharacter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '.' ||
         c == '-' || c == '_';
}

Status Invalid(std::string_view url, std::string_view reason) {
  constexpr size_t kLongestQuote = 200;
  return {Code::kInvalidArgument, "'" + std::string(url.substr(0, kLongestQuote)) +
                                      (url.size() > kLongestQuote ? "...' " : "' ") +
                                      std::string(reason)};
}

std::string_view TakeComponent(std::string_view* rest) {
  const std::string_view component = rest->substr(0, rest->find('/'));
  rest->remove_prefix(std::min(component.size() + 1, rest->size()));
  return component;
}

}  // namespace

Path Path::Parent() const {
  const size_t slash = key.rfind('/');
  return {scheme, bucket, slash == std::string::npos ? "" : key.substr(0, slash), false};
}

Path Path::Child(std::string_view name) const {
  return {scheme, bucket, Prefix().append(name), false};
}

Status ParsePath(std::string_view url, Path* path) {
  const size_t separator = url.find("://");
  const std::string_view scheme = url.substr(0, separator);
  if (separator == std::string_view::npos || (scheme != "s3" && scheme != "s3e")) {
    return Invalid(url, "does not start with s3:// or s3e://");
  }
  if (const size_t nul = url.find('\0'); nul != std::string_view::npos) {
    return Invalid(url.substr(0, nul), "is followed by a NUL character");
  }
  std::string_view rest = url.substr(separator + 3);
  const std::string_view bucket = TakeComponent(&rest);
  if (bucket.find('@') != std::string_view::npos || bucket.find(':') != std::string_view::npos) {
    // Not quoted, as it may hold a secret key.
    return {Code::kInvalidArgument,
            "an S3 path is s3://bucket/key, with no host, ARN or credentials"};
  }
  if (bucket.empty() || bucket.front() == '.' ||
      !std::all_of(bucket.begin(), bucket.end(), IsBucketCharacter)) {
    return Invalid(url, "names no valid bucket; expected s3://bucket/key");
  }

  *path = {std::string(scheme), std::string(bucket), "", url.back() == '/'};
  while (!rest.empty()) {
    const std::string_view name = TakeComponent(&rest);
    if (name == "..") {
      if (path->IsRoot()) return Invalid(url, "leads out of its bucket");
      const size_t slash = path->key.rfind('/');
      path->key.resize(slash == std::string::npos ? 0 : slash);
    } else if (!name.empty() && name != ".") {
      path->key.append(path->IsRoot() ? "" : "/").append(name);
    }
  }
  constexpr size_t kLongestKey = 1024;
  if (path->key.size() > kLongestKey) {
    return Invalid(url, "has a key longer than S3's 1,024 bytes");
  }
  return {};
}

Status IsAFolder(const Path& path) {
  return {Code::kFailedPrecondition, path.Url() + ": Is a directory", EISDIR};
}

Status IsAFile(const Path& path) {
  return {Code::kFailedPrecondition, path.Url() + ": Not a directory", ENOTDIR};
}

}  // namespace s3e
