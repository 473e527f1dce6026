// Copies and renames files and folders inside the store. A file replaces a
// file; a folder needs a target that is missing or an empty folder.

#ifndef TF_S3E_FILESYSTEM_NATIVE_FILESYSTEM_TRANSFER_H_
#define TF_S3E_FILESYSTEM_NATIVE_FILESYSTEM_TRANSFER_H_

#include <memory>

#include "tf_s3e_filesystem/native/base/status.h"
#include "tf_s3e_filesystem/native/filesystem/path.h"
#include "tf_s3e_filesystem/native/store/object_store.h"

namespace s3e {

Status Copy(const std::shared_ptr<const ObjectStore>& store, const Path& source,
            const Path& target);

// Not atomic, but nothing is deleted until everything has been copied, and an object that another
// writer has replaced meanwhile stays.
Status Rename(const std::shared_ptr<const ObjectStore>& store, const Path& source,
              const Path& target);

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_FILESYSTEM_TRANSFER_H_
