// Moves one object's blocks to and from the persistent cache.

#ifndef TF_S3E_FILESYSTEM_NATIVE_PREFETCH_FETCH_CACHE_TIER_H_
#define TF_S3E_FILESYSTEM_NATIVE_PREFETCH_FETCH_CACHE_TIER_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

#include "tf_s3e_filesystem/native/base/range_source.h"
#include "tf_s3e_filesystem/native/cache/disk_cache.h"
#include "tf_s3e_filesystem/native/prefetch/fetch/remote_object.h"
#include "tf_s3e_filesystem/native/prefetch/memory/block.h"

namespace s3e {

// Blocks must start on a multiple of chunk_size(), and end on one or at the end
// of the object. Store also takes what LoadPieces returns. Thread-safe.
class CacheTier : public std::enable_shared_from_this<CacheTier> {
 public:
  // Null if the options name no cache, or, after a warning, one that is unusable.
  static std::shared_ptr<CacheTier> For(const std::shared_ptr<RemoteObject>& object);

  CacheTier(std::shared_ptr<DiskCache> cache, std::shared_ptr<RemoteObject> object);
  ~CacheTier();

  uint64_t chunk_size() const { return chunk_size_; }

  // Whether it is worth a request to learn the version and then try Load.
  bool MayHold(const Block& block) const;
  // Fills a begun block up to the first miss, all but publishing a last chunk
  // that completes it. Returns whether it has that chunk.
  bool Load(Block* block) const;
  // Copies what there is of any range, and returns the whole pieces that hold the rest of it.
  // The version must be known.
  ByteRange LoadPieces(ByteRange wanted, char* out) const;
  // Writes the block from byte `from` on, in the background.
  void Store(std::shared_ptr<const Block> block, uint64_t from);

  // These serve a scan with no block in between, which saves a copy. The version must be known.

  // Copies the start of `wanted`, up to the end of its chunk. Returns how much; 0 on a miss.
  uint64_t ReadDirectly(ByteRange wanted, char* out);
  // In the background, has the kernel read these chunks, and notes the first that is missing.
  void Warm(ByteRange range);
  // Whether the miss that these two found last lies in the range.
  bool MissesIn(ByteRange range) const { return last_miss_ - range.offset < range.length; }

 private:
  ChunkKey Key(uint64_t offset) const;
  // The chunk with this byte.
  ByteRange ChunkAt(uint64_t offset) const;
  void CountHit(const Span& span, uint64_t offset, uint64_t size) const;

  const std::shared_ptr<DiskCache> cache_;
  const std::shared_ptr<RemoteObject> object_;
  const std::string identity_;
  const uint64_t chunk_size_;
  std::atomic<uint64_t> last_miss_{UINT64_MAX};

  // Stays open from one direct read to the next.
  std::mutex mutex_;
  std::shared_ptr<const ChunkFile> half_read_;
  uint64_t half_read_offset_ = 0;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_PREFETCH_FETCH_CACHE_TIER_H_
