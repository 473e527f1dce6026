// What a reader and its requests know of one object.

#ifndef TF_S3E_FILESYSTEM_NATIVE_PREFETCH_FETCH_REMOTE_OBJECT_H_
#define TF_S3E_FILESYSTEM_NATIVE_PREFETCH_FETCH_REMOTE_OBJECT_H_

#include <atomic>
#include <memory>
#include <mutex>
#include <string>

#include "tf_s3e_filesystem/native/base/range_source.h"
#include "tf_s3e_filesystem/native/base/read_options.h"
#include "tf_s3e_filesystem/native/base/statistics.h"

namespace s3e {

// Thread-safe. Its const methods take no lock, so a forked child may call them.
class RemoteObject {
 public:
  RemoteObject(std::shared_ptr<RangeSource> source, ObjectName name, ReadOptions options);

  const std::shared_ptr<RangeSource>& source() const { return source_; }
  const ObjectName& name() const { return name_; }
  const std::string& url() const { return url_; }
  const ReadOptions& options() const { return options_; }

  // Null until the first reply, and the same from then on.
  const ObjectVersion* version() const { return pinned_ ? &version_ : nullptr; }
  // Takes the first version offered. Any other is Replaced().
  Status Pin(const ObjectVersion& version);
  static Status Replaced();
  // Whether its bytes may go to the spill folder. The version must be known.
  bool MaySpill() const { return !version_.confidential || !options_.spill_dir.empty(); }

  void Report(const Span& span, tf_ingest::EventKind kind, uint64_t offset, uint64_t bytes,
              bool failed = false) const;

 private:
  const std::shared_ptr<RangeSource> source_;
  const ObjectName name_;
  const std::string url_;
  const ReadOptions options_;

  std::mutex pin_mutex_;
  std::atomic<bool> pinned_{false};
  ObjectVersion version_;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_PREFETCH_FETCH_REMOTE_OBJECT_H_
