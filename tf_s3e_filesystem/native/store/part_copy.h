// Fills a part of an upload from a stored object, in the best way that the store has.

#ifndef TF_S3E_FILESYSTEM_NATIVE_STORE_PART_COPY_H_
#define TF_S3E_FILESYSTEM_NATIVE_STORE_PART_COPY_H_

#include <memory>
#include <string>

#include "tf_s3e_filesystem/native/base/cancellation.h"
#include "tf_s3e_filesystem/native/client/protocol/message.h"
#include "tf_s3e_filesystem/native/store/object_store.h"

namespace s3e {

struct PartCopy {
  std::shared_ptr<const ObjectStore> store;
  ObjectInfo source;
  ByteRange range;
  ObjectName target;
  // Whether the bytes may pass through this process, where the store cannot copy a part. If not,
  // the answer there is kUnimplemented.
  bool may_relay = false;
};

// Does not block. `query` names the upload and the part. Not every store checks the source's
// version, so the caller must, before it completes the upload.
void CopyPart(const PartCopy& copy, const std::string& query,
              const std::shared_ptr<Cancellation>& cancellation, const ReplyHandler& done);

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_STORE_PART_COPY_H_
