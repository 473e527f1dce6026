// Builds one object from parts that travel in parallel.

#ifndef TF_S3E_FILESYSTEM_NATIVE_STORE_MULTIPART_UPLOAD_H_
#define TF_S3E_FILESYSTEM_NATIVE_STORE_MULTIPART_UPLOAD_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "tf_s3e_filesystem/native/base/status.h"
#include "tf_s3e_filesystem/native/client/protocol/message.h"
#include "tf_s3e_filesystem/native/store/object_store.h"

namespace s3e {

// For one thread at a time. An upload that was started and not completed is
// aborted on destruction, so that the store bills for no stray parts.
class MultipartUpload {
 public:
  MultipartUpload(std::shared_ptr<const ObjectStore> store, ObjectName name);
  MultipartUpload(const MultipartUpload&) = delete;
  MultipartUpload& operator=(const MultipartUpload&) = delete;
  ~MultipartUpload();

  // Unless `base` is null, the object starts with that version of it, copied inside the store. It
  // must be at least kSmallestPart long.
  Status Start(const Headers& metadata, const ObjectInfo* base);

  // Waits only for room among the parts in flight. Reports the failure
  // of any earlier part.
  Status AddPart(Body body);

  // Sets `etag` only on success.
  Status Complete(std::string* etag);

  // For IsMadeOf, to learn later whether a Complete that gave no answer took effect.
  std::string PartsDigest() const;

 private:
  struct Parts;

  Status AddCopy(const ObjectInfo& source);
  // `weight` is what the part counts for in the store's gate.
  Status SendPart(Request request, uint64_t weight);
  Status WaitForParts();

  const std::shared_ptr<const ObjectStore> store_;
  const ObjectName name_;
  const std::shared_ptr<Parts> parts_;
  // "uploadId=...", or empty when no upload is open.
  std::string query_;
  // Whether the upload was declared to have a CRC32 for each part, and those so far.
  bool uses_crc32_ = false;
  std::vector<std::string> crc32s_;
};

// Whether `object` is the one that an upload's parts make.
bool IsMadeOf(const ObjectInfo& object, const std::string& parts_digest);

// Copies inside the store: in parts, if `source` is larger than one.
Status CopyObject(const std::shared_ptr<const ObjectStore>& store, const ObjectInfo& source,
                  const ObjectName& target);

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_STORE_MULTIPART_UPLOAD_H_
