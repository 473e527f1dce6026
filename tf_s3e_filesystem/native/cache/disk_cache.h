// The persistent cache of object bytes.
//
// Each chunk of an object is one ChunkFile, named after the object and the offset. What
// is stale, torn or damaged is a miss, so nothing needs syncing or recovery.
// Looking up takes no lock and reads no index.

#ifndef TF_S3E_FILESYSTEM_NATIVE_CACHE_DISK_CACHE_H_
#define TF_S3E_FILESYSTEM_NATIVE_CACHE_DISK_CACHE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "tf_s3e_filesystem/native/base/descriptor.h"
#include "tf_s3e_filesystem/native/base/status.h"
#include "tf_s3e_filesystem/native/cache/cache_space.h"
#include "tf_s3e_filesystem/native/cache/chunk_file.h"

namespace s3e {

// Lookups are thread-safe. Store is for one thread of a process at a time.
class DiskCache {
 public:
  // Uses a folder below `directory` that only this user can enter.
  static Status Open(const std::string& directory, uint64_t limit,
                     std::shared_ptr<DiskCache>* cache);

  DiskCache(Descriptor folder, Descriptor ledger_file, uint64_t limit);

  // Whether the folder was deleted since Open.
  bool Deleted() const;

  // Whether some version of the chunk is there. Ignores the ETag.
  bool MayHold(const ChunkKey& key) const;
  // Whether the chunk is in the page cache. If not, has the kernel start to read it.
  bool Warm(const ChunkKey& key) const;
  // Null on a miss.
  std::shared_ptr<const ChunkFile> Find(const ChunkKey& key, size_t size) const;
  // False if the chunk was not admitted or the disk refused it. Its first part pays for all of it.
  bool Store(const ChunkKey& key, const ChunkPart& part);

 private:
  const Descriptor folder_;
  CacheSpace space_;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_CACHE_DISK_CACHE_H_
