// An s3:// or s3e:// URL, read as a path.

#ifndef TF_S3E_FILESYSTEM_NATIVE_FILESYSTEM_PATH_H_
#define TF_S3E_FILESYSTEM_NATIVE_FILESYSTEM_PATH_H_

#include <string>
#include <string_view>

#include "tf_s3e_filesystem/native/base/range_source.h"
#include "tf_s3e_filesystem/native/base/status.h"

namespace s3e {

struct Path {
  // As the caller wrote it, for the paths that go back to the caller.
  std::string scheme;
  std::string bucket;
  // No slash at either end. Empty for the bucket itself.
  std::string key;
  // The URL ended with a slash, so it cannot mean a file.
  bool folder_only = false;

  bool IsRoot() const { return key.empty(); }
  bool CanBeFile() const { return !IsRoot() && !folder_only; }
  ObjectName Object() const { return {bucket, key}; }
  // What the keys inside this folder start with.
  std::string Prefix() const { return IsRoot() ? "" : key + "/"; }
  std::string Url() const { return scheme + "://" + bucket + "/" + key; }
  Path Parent() const;
  Path Child(std::string_view name) const;
};

// Repeated slashes, "." and ".." mean what they do on a local disk.
Status ParsePath(std::string_view url, Path* path);

// The failure of an operation that needs a file.
Status IsAFolder(const Path& path);
// The failure of an operation that needs a folder.
Status IsAFile(const Path& path);

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_FILESYSTEM_PATH_H_
