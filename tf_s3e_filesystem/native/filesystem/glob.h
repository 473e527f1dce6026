// Finds the paths that match a pattern.

#ifndef TF_S3E_FILESYSTEM_NATIVE_FILESYSTEM_GLOB_H_
#define TF_S3E_FILESYSTEM_NATIVE_FILESYSTEM_GLOB_H_

#include <string>
#include <vector>

#include "tf_s3e_filesystem/native/base/status.h"
#include "tf_s3e_filesystem/native/filesystem/path.h"
#include "tf_s3e_filesystem/native/store/object_store.h"

namespace s3e {

// The syntax is fnmatch's, as on a local disk: no wildcard matches a slash.
// Lists one level at a time, only in folders that matched, and only the names
// that start with the text before the first wildcard. `urls` come sorted.
Status Glob(const ObjectStore& store, const Path& pattern, std::vector<std::string>* urls);

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_FILESYSTEM_GLOB_H_
