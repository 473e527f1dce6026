// Puts one range of an object into memory that somebody else owns.

#ifndef TF_S3E_FILESYSTEM_NATIVE_PREFETCH_FETCH_DELIVERY_H_
#define TF_S3E_FILESYSTEM_NATIVE_PREFETCH_FETCH_DELIVERY_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>

#include "tf_s3e_filesystem/native/prefetch/fetch/cache_tier.h"
#include "tf_s3e_filesystem/native/prefetch/fetch/fetch.h"
#include "tf_s3e_filesystem/native/prefetch/fetch/remote_object.h"

namespace s3e {

// Without a cache the bytes go straight from the network to their place. With one, what it lacks
// is fetched in its whole pieces, into a block that it then keeps. Thread-safe.
class Delivery : public std::enable_shared_from_this<Delivery> {
 public:
  // Called once, with no lock held, after the last write to `out`.
  using Done = std::function<void(const Status&)>;

  // `cache` may be null. An object of another size than `object_size` has been replaced.
  Delivery(std::shared_ptr<RemoteObject> object, std::shared_ptr<CacheTier> cache,
           uint64_t object_size, ByteRange range, char* out, Done done);

  uint64_t length() const { return range_.length; }

  void Start();
  // Before or after Start. Does not wait.
  void Cancel();

 private:
  enum class State : std::uint8_t { kIdle, kLoading, kEnded };

  void LoadFromCache();
  void Request(const std::shared_ptr<Block>& block);
  void WatchForCrawl(const std::shared_ptr<Block>& block);
  void OnFetched(const std::shared_ptr<Block>& block, Status status);
  void End(const Status& status, std::unique_lock<std::mutex> lock);

  const std::shared_ptr<RemoteObject> object_;
  const std::shared_ptr<CacheTier> cache_;
  const uint64_t object_size_;
  const ByteRange range_;
  char* const out_;
  const Done done_;

  std::mutex mutex_;
  State state_ = State::kIdle;
  bool cancelled_ = false;
  std::shared_ptr<Fetch> fetch_;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_PREFETCH_FETCH_DELIVERY_H_
