// Writes an object as a stream, from memory alone.
//
// Bytes gather in a buffer of one part. A file that fits goes up in one PUT;
// a longer one as a multipart upload, while the caller fills the next buffer.
// S3 cannot append, so Flush completes the object, and later bytes start an
// upload whose first parts the store copies from it. Only an object too small
// to be a part is sent again. Whatever adds to an object does so on condition
// that it is still the version that this writer saw or made.

#ifndef TF_S3E_FILESYSTEM_NATIVE_FILESYSTEM_WRITER_H_
#define TF_S3E_FILESYSTEM_NATIVE_FILESYSTEM_WRITER_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "tf_s3e_filesystem/native/base/status.h"
#include "tf_s3e_filesystem/native/filesystem/open_files.h"
#include "tf_s3e_filesystem/native/filesystem/path.h"
#include "tf_s3e_filesystem/native/store/multipart_upload.h"
#include "tf_s3e_filesystem/native/store/object_store.h"
#include "tf_s3e_filesystem/native/store/part_plan.h"

namespace s3e {

enum class WriteMode : uint8_t {
  // Opening makes no request; the object changes at the first Flush or Close.
  kReplace,
  // Opening looks at the path, and this process sees a new file at once, as TensorFlow expects.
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

  Writer(std::shared_ptr<const ObjectStore> store, ObjectName name, WriteMode mode);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  // Calls CloseUnattended.
  ~Writer();

  Status Append(std::string_view bytes);
  // After a success, readers see all that was written. An outage does not end the writer if no part
  // had left since the last Flush.
  Status Flush();
  Status Close();
  // For a file that its owner has not closed. A failure goes to ReportLostWrite.
  void CloseUnattended();
  // Drops what was written since the last Flush.
  void Abort();
  uint64_t Tell() const { return size_; }

  // This process has deleted the file. As on a disk, what is written to it goes nowhere.
  void OnDeleted();
  // This process has flushed and renamed the file. Writing goes on under the new name.
  Status OnRenamed(const ObjectName& name);

 private:
  template <typename Operation>
  Status Guarded(Operation operation);
  Status Prepare(const Path& path);
  Status Buffer(std::string_view bytes);
  Status StartUpload();
  Status SettleDoubt();
  void Continue(uint64_t size, const std::string& etag);
  Status Commit();
  Status Publish();
  Status PutWhole(std::string* etag);
  Status Finish();
  void Release();

  const std::shared_ptr<const ObjectStore> store_;
  const std::string url_;
  const WriteMode mode_;
  const uint64_t generation_;
  std::mutex mutex_;
  Status failure_;
  bool closed_ = false;
  bool deleted_ = false;
  // Whether the object lacks something that was written, or the truncation.
  bool dirty_ = true;
  std::atomic<uint64_t> size_{0};
  // The stored version that the stream continues, if any.
  ObjectInfo base_;
  Expected expected_;
  // The file is `plan_.copied` bytes of `base_`, the parts sent in `upload_`, and `buffer_`.
  PartPlan plan_;
  std::unique_ptr<MultipartUpload> upload_;
  std::shared_ptr<std::string> buffer_ = std::make_shared<std::string>();
  // Enough of it for what the next plan leaves to be sent again.
  std::string end_of_last_part_;
  // Of flushes that failed, but that the store may have carried out all the same.
  std::vector<uint64_t> doubtful_sizes_;
  std::unique_ptr<OpenFile> listed_;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_FILESYSTEM_WRITER_H_
