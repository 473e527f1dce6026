#include "tf_arrow_ops/native/source/remote_file.h"

#include <atomic>
#include <iterator>
#include <map>
#include <mutex>
#include <utility>

#include "common/events.h"
#include "tf_arrow_ops/native/base/parallel_for.h"
#include "tf_arrow_ops/native/source/python_host.h"
#include "tf_arrow_ops/native/source/transfer.h"

namespace tf_arrow {
namespace {

class RemoteFile : public StoredFile {
 public:
  explicit RemoteFile(FileVersion file) : file_(std::move(file)) {}
  int64_t size() const override { return file_.size; }
  bool remote() const override { return true; }

  // With no ETag, nothing says that a file is the one that was read before.
  std::string Identity() const override {
    return file_.is_s3() && !file_.etag.empty() ? Join(file_.path, " ", file_.etag) : Join(serial_);
  }

 protected:
  const FileVersion file_;

 private:
  static inline std::atomic<int64_t> next_serial_{0};
  const int64_t serial_ = next_serial_++;
};

class S3Object final : public RemoteFile {
 public:
  using RemoteFile::RemoteFile;

  std::shared_ptr<Transfer> Start(Range range, int64_t priority) const override {
    const std::lock_guard lock(mutex_);
    for (auto each = running_.begin(); each != running_.end();) {
      each = each->second.expired() ? running_.erase(each) : std::next(each);
    }
    std::weak_ptr<Transfer>& known = running_[{range.offset, range.length}];
    std::shared_ptr<Transfer> transfer = known.lock();
    if (!transfer) known = transfer = std::make_shared<Transfer>(file_, range, priority);
    return transfer;
  }

 private:
  std::vector<Bytes> Fetch(const std::vector<Range>& ranges, bool /*is_metadata*/) const override {
    std::vector<std::unique_ptr<Transfer>> transfers;
    transfers.reserve(ranges.size());
    for (const Range& range : ranges)
      transfers.push_back(std::make_unique<Transfer>(file_, range, 0));
    std::vector<Bytes> results;
    for (size_t i = 0; i < ranges.size(); ++i) {
      const int64_t start_ns = tf_ingest::Tracing() ? tf_ingest::NowNanos() : 0;
      results.push_back(transfers[i]->Take());
      if (start_ns != 0) TraceS3Read(file_, ranges[i], start_ns, true);
    }
    return results;
  }

  mutable std::mutex mutex_;
  mutable std::map<std::pair<int64_t, int64_t>, std::weak_ptr<Transfer>> running_;
};

class GFile final : public RemoteFile {
 public:
  using RemoteFile::RemoteFile;

 private:
  std::vector<Bytes> Fetch(const std::vector<Range>& ranges, bool /*is_metadata*/) const override {
    constexpr int kRequestsAtOnce = 8;
    std::vector<Bytes> results(ranges.size());
    ParallelFor(ranges.size(), kRequestsAtOnce, [&](size_t i) {
      results[i] = MakeBytes(ranges[i].length, ranges[i].offset,
                             [&](char* out) { ReadRangeInPython(file_.path, ranges[i], out); });
    });
    return results;
  }
};

}  // namespace

std::unique_ptr<StoredFile> OpenS3Object(FileVersion& file) {
  if (file.size < 0) {
    tf_ingest::RemoteVersion now;
    tf_ingest::RemoteError error;
    if (!S3Table().version(file.path.c_str(), &now, &error)) {
      Fail(static_cast<Code>(error.code), error.message);
    }
    file.size = static_cast<int64_t>(now.size);
    file.etag = now.etag;
  }
  return std::make_unique<S3Object>(file);
}

std::unique_ptr<StoredFile> OpenThroughPython(const FileVersion& file) {
  return std::make_unique<GFile>(file);
}

}  // namespace tf_arrow
