// What an object has besides its bytes, as the headers that give a new object the same.

#ifndef TF_S3E_FILESYSTEM_NATIVE_STORE_ATTRIBUTES_H_
#define TF_S3E_FILESYSTEM_NATIVE_STORE_ATTRIBUTES_H_

#include "tf_s3e_filesystem/native/client/protocol/message.h"

namespace s3e {

// Content headers, user metadata, the storage class and a KMS key, from a reply to HEAD or GET.
Headers AttributesOf(const Reply& reply);

// Those that a copy in one request does not take from its source.
Headers LeftBehindByCopy(const Headers& attributes);

bool HasEncryption(const Headers& attributes);
void DropEncryption(Headers* attributes);

// From the answer to GetObjectTagging.
Headers::value_type TagsHeader(const XmlElement& tagging);

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_STORE_ATTRIBUTES_H_
