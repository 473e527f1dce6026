// Writes an object as a stream, from memory alone.
//
// Bytes gather in a buffer of one part. A file that fits goes up in one PUT;
// a longer one as a multipart upload, while the caller fills the next buffer.
// S3 cannot append, so Flush completes the object, and later bytes start an
// upload whose first parts the store copies from it. Only an object too small
// to be a part is sent again.

#ifndef TF_S3E_FILESYSTEM_NATIVE_FILESYSTEM_WRITER_H_
#define TF_S3E_FILESYSTEM_NATIVE_FILESYSTEM_WRITER_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "tf_s3e_filesystem/native/base/status.h"
#include "tf_s3e_filesystem/native/filesystem/path.h"
#include "tf_s3e_filesystem/native/store/multipart_upload.h"
#include "tf_s3e_filesystem/native/store/object_store.h"

namespace s3e {

enum class WriteMode : uint8_t {
  // Opening makes no request; the object changes at the first Flush or Close.
  kReplace,
  // The same, but a missing file appears at once, empty, as TensorFlow expects.
  kCreate,
  // As kCreate, keeping what the file holds.
  kAppend,
};

// Thread-safe. The first failure aborts the upload, leaves the object as the
// last Flush did, and is what every later call returns. A forked child can
// neither use nor disturb a writer of its parent.
class Writer {
 public:
  static Status Open(std::shared_ptr<const ObjectStore> store, const Path& path, WriteMode mode,
                     std::unique_ptr<Writer>* writer);

  Writer(std::shared_ptr<const ObjectStore> store, ObjectName name);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  // Closes, and can only print a failure.
  ~Writer();

  Status Append(std::string_view bytes);
  // After a success, readers see all that was written. An outage does not end the writer if no part
  // had left since the last Flush.
  Status Flush();
  Status Close();
  // Drops what was written since the last Flush.
  void Abort();
  uint64_t Tell() const { return size_; }

 private:
  // A Flush that failed, but that the store may have carried out all the same.
  struct DoubtfulFlush {
    std::string parts_digest;
    uint64_t size;
  };

  template <typename Operation>
  Status Guarded(Operation operation);
  Status Prepare(const Path& path, WriteMode mode);
  Status Buffer(std::string_view bytes);
  Status SendBuffer();
  Status SettleDoubt();
  Status Commit();
  Status Publish();
  void Discard();

  const std::shared_ptr<const ObjectStore> store_;
  const std::string url_;
  const uint64_t generation_;
  std::mutex mutex_;
  Status failure_;
  bool closed_ = false;
  // Whether the object lacks something that was written, or the truncation.
  bool dirty_ = true;
  // Whether the object is only the empty one that opening made.
  bool placeholder_ = false;
  std::atomic<uint64_t> size_{0};
  // The stored version that the stream continues. With a size of 0 the stream
  // holds the whole file.
  ObjectInfo base_;
  std::optional<DoubtfulFlush> doubt_;
  std::unique_ptr<MultipartUpload> upload_;
  uint32_t parts_sent_ = 0;
  std::shared_ptr<std::string> buffer_;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_FILESYSTEM_WRITER_H_
