#include "tf_s3e_filesystem/native/cache/disk_cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <system_error>
#include <utility>

#include "xxhash.h"

namespace s3e {
namespace {

XXH128_hash_t NameHash(const ChunkKey& key) {
  return XXH3_128bits_withSeed(key.object.data(), key.object.size(), key.offset);
}

std::string FileName(const ChunkKey& key) {
  const XXH128_hash_t hash = NameHash(key);
  std::array<char, 33> name = {};
  std::snprintf(name.data(), name.size(), "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
  return name.data();
}

Status SystemError(const std::string& path) {
  return {Code::kFailedPrecondition, path + ": " + std::generic_category().message(errno)};
}

Descriptor OpenEntry(const Descriptor& folder, const ChunkKey& key, int mode = O_RDONLY) {
  return Descriptor(openat(folder.get(), FileName(key).c_str(), mode | O_NOFOLLOW | O_CLOEXEC));
}

// Zero if there is no such entry.
uint64_t CostOf(const Descriptor& folder, const std::string& name) {
  struct stat file = {};
  if (fstatat(folder.get(), name.c_str(), &file, 0) != 0) return 0;
  return CacheSpace::Cost(file.st_size);
}

// Returns the cost of the entry that it replaced, or nothing on failure.
std::optional<uint64_t> WriteEntry(const Descriptor& folder, const ChunkKey& key,
                                   const ChunkPart& part) {
  const std::string name = FileName(key);
  // Containers that share a cache may also share a process id.
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  const std::string unfinished =
      CacheSpace::kUnfinishedMark + name + '-' + std::to_string(now.count());
  const Descriptor file(openat(folder.get(), unfinished.c_str(),
                               O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!file.valid()) return std::nullopt;
  if (ChunkFile::Write(file, key, part)) {
    CacheSpace::Touch(file);
    const uint64_t replaced = CostOf(folder, name);
    if (renameat(folder.get(), unfinished.c_str(), folder.get(), name.c_str()) == 0) {
      return replaced;
    }
  }
  unlinkat(folder.get(), unfinished.c_str(), 0);
  return std::nullopt;
}

}  // namespace

Status DiskCache::Open(const std::string& directory, uint64_t limit,
                       std::shared_ptr<DiskCache>* cache) {
  const std::string path = directory + "/s3e-" + std::to_string(geteuid());
  std::error_code shown_by_mkdir;
  std::filesystem::create_directories(directory, shown_by_mkdir);
  if (mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
    return SystemError(path);
  }
  Descriptor folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat status = {};
  if (!folder.valid() || fstat(folder.get(), &status) != 0) {
    return SystemError(path);
  }
  if (status.st_uid != geteuid()) {
    return {Code::kPermissionDenied, path + " belongs to another user"};
  }
  if ((status.st_mode & (S_IRWXG | S_IRWXO)) != 0 && fchmod(folder.get(), S_IRWXU) != 0) {
    return SystemError(path);
  }
  // Without a ledger, as on a full or read-only disk, entries are still served.
  Descriptor ledger(openat(folder.get(), CacheSpace::kLedgerName,
                           O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR));
  *cache = std::make_shared<DiskCache>(std::move(folder), std::move(ledger), limit);
  return {};
}

DiskCache::DiskCache(Descriptor folder, Descriptor ledger_file, uint64_t limit)
    : folder_(std::move(folder)), space_(folder_.get(), std::move(ledger_file), limit) {}

bool DiskCache::Deleted() const {
  struct stat status = {};
  return fstat(folder_.get(), &status) != 0 || status.st_nlink == 0;
}

bool DiskCache::MayHold(const ChunkKey& key) const {
  return faccessat(folder_.get(), FileName(key).c_str(), F_OK, 0) == 0;
}

bool DiskCache::Warm(const ChunkKey& key) const {
  const Descriptor file = OpenEntry(folder_, key);
  char byte = 0;
  const iovec first = {&byte, 1};
  if (preadv2(file.get(), &first, 1, 0, RWF_NOWAIT) == 1) return true;
  posix_fadvise(file.get(), 0, 0, POSIX_FADV_WILLNEED);
  return false;
}

std::shared_ptr<const ChunkFile> DiskCache::Find(const ChunkKey& key, size_t size) const {
  auto chunk = ChunkFile::Open(OpenEntry(folder_, key), key, size);
  if (chunk) CacheSpace::Touch(chunk->file());
  return chunk;
}

bool DiskCache::Store(const ChunkKey& key, const ChunkPart& part) {
  const size_t size = part.chunk_size;
  if (part.bytes.size() < size) {
    if (const auto begun = ChunkFile::Open(OpenEntry(folder_, key, O_RDWR), key, size)) {
      return begun->Add(part);
    }
  }
  const std::string name = FileName(key);
  const uint64_t cost = CacheSpace::Cost(ChunkFile::SizeOnDisk(size));
  // What is there already is stale or damaged, or another process has just
  // stored it. If it is as large, the new entry takes over its space.
  const uint64_t old_cost = CostOf(folder_, name);
  if (old_cost == cost) return WriteEntry(folder_, key, part).has_value();
  if (old_cost != 0 && unlinkat(folder_.get(), name.c_str(), 0) == 0) {
    space_.Refund(old_cost);
  }
  // However many parts a chunk is read in, an epoch must count as one miss.
  const auto miss = part.from == 0 ? std::optional(NameHash(key).low64) : std::nullopt;
  if (!space_.Admit(miss, cost)) return false;
  const std::optional<uint64_t> freed = WriteEntry(folder_, key, part);
  if (freed != 0) space_.Refund(freed.value_or(cost));
  return freed.has_value();
}

}  // namespace s3e
