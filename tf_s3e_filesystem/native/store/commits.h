// Create-if-absent, with which writers that share a folder agree.

#ifndef TF_S3E_FILESYSTEM_NATIVE_STORE_COMMITS_H_
#define TF_S3E_FILESYSTEM_NATIVE_STORE_COMMITS_H_

#include <string>

#include "tf_s3e_filesystem/native/base/status.h"
#include "tf_s3e_filesystem/native/store/object_store.h"

namespace s3e {

// Writes `bytes` if there is no such object, or else fails with kAlreadyExists.
Status Commit(const ObjectStore& store, const ObjectName& name, const std::string& bytes);

// Whether the store itself refuses to create an object that exists. Where it does not, two commits
// at one moment can both succeed. Writes and deletes a hidden object whose key starts with
// `prefix`.
Status ProbeConditions(const ObjectStore& store, const std::string& bucket,
                       const std::string& prefix, bool* honoured);

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_STORE_COMMITS_H_
