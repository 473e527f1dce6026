// Builds one object from parts that travel in parallel.

#ifndef TF_S3E_FILESYSTEM_NATIVE_STORE_MULTIPART_UPLOAD_H_
#define TF_S3E_FILESYSTEM_NATIVE_STORE_MULTIPART_UPLOAD_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "tf_s3e_filesystem/native/base/status.h"
#include "tf_s3e_filesystem/native/client/protocol/message.h"
#include "tf_s3e_filesystem/native/store/object_store.h"
#include "tf_s3e_filesystem/native/store/part_plan.h"

namespace s3e {

// For one thread at a time. An upload that was started and not completed is
// aborted on destruction, so that the store bills for no stray parts.
class MultipartUpload {
 public:
  MultipartUpload(std::shared_ptr<const ObjectStore> store, ObjectName name);
  MultipartUpload(const MultipartUpload&) = delete;
  MultipartUpload& operator=(const MultipartUpload&) = delete;
  ~MultipartUpload();

  // The object starts with `plan.copied` bytes of that version of `base`. See part_copy.h for
  // `may_relay`.
  Status Start(const Headers& metadata, const ObjectInfo& base, PartPlan plan, bool may_relay);

  // Waits only for room among the parts in flight. Reports the failure
  // of any earlier part.
  Status AddPart(Body body);

  Status WaitForParts();

  // Adds `last` unless it is empty. Sets `etag` only on success.
  Status Complete(const Body& last, const Expected& expected, std::string* etag);

  uint64_t parts() const { return count_; }

  // Whether the store has said that the object gets a KMS key. Some say so only for a part.
  bool HasKmsKey() const;

 private:
  struct Parts;
  using Sender = std::function<void(const std::string& query, const std::shared_ptr<Cancellation>&,
                                    const ReplyHandler&)>;

  Status Create(const Headers& metadata);
  // A part whose bytes are `held` in memory counts for all of them in the store's gate.
  Status SendPart(uint64_t size, bool held, const Sender& send);
  bool IsMadeOfParts(const ObjectInfo& object) const;

  const std::shared_ptr<const ObjectStore> store_;
  const ObjectName name_;
  const std::shared_ptr<Parts> parts_;
  // "uploadId=...", or empty when no upload is open.
  std::string query_;
  // Whether the upload was declared to have a CRC32 for each part.
  bool uses_crc32_ = false;
  uint64_t count_ = 0;
  uint64_t size_ = 0;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_STORE_MULTIPART_UPLOAD_H_
