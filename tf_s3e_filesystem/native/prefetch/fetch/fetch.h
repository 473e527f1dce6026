// Fills one block: from the cache as far as that goes, then from the network.

#ifndef TF_S3E_FILESYSTEM_NATIVE_PREFETCH_FETCH_FETCH_H_
#define TF_S3E_FILESYSTEM_NATIVE_PREFETCH_FETCH_FETCH_H_

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <utility>

#include "tf_s3e_filesystem/native/prefetch/fetch/cache_tier.h"
#include "tf_s3e_filesystem/native/prefetch/fetch/download.h"
#include "tf_s3e_filesystem/native/prefetch/fetch/remote_object.h"
#include "tf_s3e_filesystem/native/prefetch/fetch/request_gate.h"
#include "tf_s3e_filesystem/native/prefetch/memory/block.h"

namespace s3e {

// A request is hedged if it brings less than this in an interval. By default that is the two
// seconds which AWS advises.
inline constexpr uint64_t kHealthyProgress = 64 * kKiB;
inline Clock::duration HedgeInterval(const ReadOptions& options) {
  return options.stall_timeout / 5;
}

// Thread-safe. Once started it keeps itself alive until it ends or is cancelled.
class Fetch : public std::enable_shared_from_this<Fetch> {
 public:
  // A block of length zero gets the object's version alone. `cache` may be null.
  Fetch(std::shared_ptr<RemoteObject> object, std::shared_ptr<CacheTier> cache,
        std::shared_ptr<RequestGate::Lane> lane, std::shared_ptr<Block> block);

  // Runs `callback` on a network or disk thread when the block is complete or has failed.
  // Call before Start.
  void OnEnd(Download::Done callback) { on_end_ = std::move(callback); }

  void Start();
  // A reader is waiting, so the request need not queue.
  void Hurry();
  // A reader has waited too long.
  void Hedge();
  // Leaves the block as it is, neither complete nor failed.
  void Cancel();

  // Whether the block is complete and none of it needed the network.
  bool from_cache() const { return from_cache_; }

 private:
  std::shared_ptr<Block> block();
  void TryCache();
  void Request(std::shared_ptr<Block> block, Download::Done done);
  void RequestVersion();
  void RequestRest(const std::shared_ptr<Block>& block);
  void End(const Status& status);

  const std::shared_ptr<RemoteObject> object_;
  const std::shared_ptr<CacheTier> cache_;
  // With a cache, a request for the version may come before that for the bytes.
  RequestGate::Ticket version_ticket_;
  RequestGate::Ticket bytes_ticket_;
  Download::Done on_end_;
  std::atomic<bool> from_cache_{false};

  std::mutex mutex_;
  // Null once it has ended or was cancelled.
  std::shared_ptr<Block> block_;
  std::shared_ptr<Download> download_;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_PREFETCH_FETCH_FETCH_H_
