// Readers that were started for objects which nobody has opened yet.

#ifndef TF_S3E_FILESYSTEM_NATIVE_PREFETCH_HINT_STORE_H_
#define TF_S3E_FILESYSTEM_NATIVE_PREFETCH_HINT_STORE_H_

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "tf_s3e_filesystem/native/base/task_queue.h"
#include "tf_s3e_filesystem/native/prefetch/object_reader.h"

namespace s3e {

// Thread-safe. Each reader is taken at most once.
class HintStore {
 public:
  // Bounds how stale a hinted object can be, and how long hints that an
  // abandoned iterator left hold memory.
  static constexpr std::chrono::seconds kLifetime{60};

  // False if there are too many.
  bool HasRoom();
  void Put(std::shared_ptr<ObjectReader> reader);
  // The oldest reader of `url` through `source`, or null.
  std::shared_ptr<ObjectReader> Take(const RangeSource* source, const std::string& url);
  void Forget(const std::string& url);

 private:
  struct Hint {
    std::shared_ptr<ObjectReader> reader;
    Clock::time_point expires_at;
  };
  using Hints = std::multimap<std::string, Hint>;

  void Expire();

  std::mutex mutex_;
  Hints hints_;
  bool expiring_ = false;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_PREFETCH_HINT_STORE_H_
