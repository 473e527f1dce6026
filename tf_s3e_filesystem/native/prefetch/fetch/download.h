// Gets the missing end of a block from the network, whatever the network does.

#ifndef TF_S3E_FILESYSTEM_NATIVE_PREFETCH_FETCH_DOWNLOAD_H_
#define TF_S3E_FILESYSTEM_NATIVE_PREFETCH_FETCH_DOWNLOAD_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "tf_s3e_filesystem/native/base/retries.h"
#include "tf_s3e_filesystem/native/base/task_queue.h"
#include "tf_s3e_filesystem/native/prefetch/fetch/remote_object.h"
#include "tf_s3e_filesystem/native/prefetch/memory/block.h"

namespace s3e {

// Each attempt is pinned to the ETag and asks only for bytes that the block
// lacks. One that fails or stalls is repeated after a growing pause. Two may
// race, and whichever is ahead fills the block. Thread-safe.
class Download : public std::enable_shared_from_this<Download> {
 public:
  // Called once unless Cancel comes first, with no lock held. On success the
  // block has all its bytes, and the callee publishes the last of them.
  using Done = std::function<void(const Status&)>;

  // A null `block` asks for the object's version alone.
  Download(std::shared_ptr<RemoteObject> object, std::shared_ptr<Block> block, Done done);

  void Start() { Launch(Reason::kFirst); }
  // Starts a second attempt if exactly one is running, and it has not outlasted a failed rival.
  void Hedge() { Launch(Reason::kHedge); }
  void Cancel();

 private:
  class Attempt;
  enum class Reason : std::uint8_t { kFirst, kRetry, kHedge };
  using Lock = std::unique_lock<std::mutex>;

  void Launch(Reason reason);
  void WatchForStall(const std::shared_ptr<Attempt>& attempt, Clock::duration delay);
  void CheckForStall(const std::shared_ptr<Attempt>& attempt);

  void OnVersion(Attempt* attempt, const ObjectVersion& version, bool checked);
  void OnBody(Attempt* attempt, const char* data, uint64_t size);
  void OnDone(Attempt* attempt, const Status& status, int http_status);

  // Hands over what has been written, unless a checksum has yet to vouch for it.
  void Publish();

  // These release the lock.
  void OnPastEnd(Lock* lock);
  void OnDamage(Attempt* attempt, const Status& status, Lock* lock);
  void OnFailure(Attempt* attempt, const Status& status, Lock* lock);
  void Finish(const Status& status, const Attempt* winner, Lock* lock);
  void AbandonAllBut(const Attempt* kept, Lock* lock);

  const std::shared_ptr<RemoteObject> object_;

  // Only this download's own attempts contend for it.
  std::mutex mutex_;
  std::shared_ptr<Block> block_;
  // Null once finished.
  Done done_;
  std::vector<std::shared_ptr<Attempt>> running_;
  uint64_t written_;
  Retries retries_;
  int damaged_replies_ = 0;
  // A failure counts only once no attempt runs, so new hedges would put it off for ever.
  bool rival_failed_ = false;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_PREFETCH_FETCH_DOWNLOAD_H_
