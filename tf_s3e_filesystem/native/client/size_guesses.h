// Guesses whether an object of unknown size is small, from those like it that were read before.
//
// AWS states an object's checksum if the range covers all of it, but MinIO and Ceph only if there
// is no range. So an object that is probably small is asked for without one. A wrong guess costs a
// connection, which is cut when it has brought enough.

#ifndef TF_S3E_FILESYSTEM_NATIVE_CLIENT_SIZE_GUESSES_H_
#define TF_S3E_FILESYSTEM_NATIVE_CLIENT_SIZE_GUESSES_H_

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <string>
#include <unordered_map>

#include "tf_s3e_filesystem/native/base/range_source.h"

namespace s3e {

// Thread-safe.
class SizeGuesses {
 public:
  bool FitsIn(const RangeRequest& request) {
    const std::lock_guard lock(mutex_);
    const auto kind = kinds_.find(KindOf(request.object));
    return kind != kinds_.end() && kind->second.credit > 0 && kind->second.size <= request.length;
  }

  void Learn(const RangeRequest& request, uint64_t size) {
    const std::lock_guard lock(mutex_);
    if (kinds_.size() > kMostKinds) kinds_.clear();
    Kind& kind = kinds_[KindOf(request.object)];
    kind.size = size;
    kind.credit = size <= request.length ? std::min(kind.credit + 1, 1) : -kSmallOnesAfterAMiss;
  }

 private:
  static constexpr size_t kMostKinds = 1024;
  static constexpr int kSmallOnesAfterAMiss = 64;

  struct Kind {
    uint64_t size = 0;
    int credit = 0;
  };

  // The bucket and the extension.
  static std::string KindOf(const ObjectName& name) {
    const size_t mark = name.key.find_last_of("./");
    return name.bucket + "/" +
           (mark != std::string::npos && name.key[mark] == '.' ? name.key.substr(mark) : "");
  }

  std::mutex mutex_;
  std::unordered_map<std::string, Kind> kinds_;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_CLIENT_SIZE_GUESSES_H_
