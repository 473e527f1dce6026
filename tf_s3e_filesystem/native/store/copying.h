// Copies an object inside the store, with its metadata, tags, storage class and KMS key.

#ifndef TF_S3E_FILESYSTEM_NATIVE_STORE_COPYING_H_
#define TF_S3E_FILESYSTEM_NATIVE_STORE_COPYING_H_

#include <memory>

#include "tf_s3e_filesystem/native/base/status.h"
#include "tf_s3e_filesystem/native/store/object_store.h"

namespace s3e {

// Copies that version of `source`, as Head described it: in parts, if it is larger than one.
Status CopyObject(const std::shared_ptr<const ObjectStore>& store, ObjectInfo source,
                  const ObjectName& target);

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_STORE_COPYING_H_
