#include "tf_s3e_filesystem/native/prefetch/fetch/cache_tier.h"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <utility>

#include "common/events.h"
#include "tf_s3e_filesystem/native/base/etag.h"
#include "tf_s3e_filesystem/native/base/per_process.h"
#include "tf_s3e_filesystem/native/base/task_queue.h"

namespace s3e {
namespace {

struct OpenCaches {
  std::mutex mutex;
  // Null for a folder that has been warned about.
  std::map<std::pair<std::string, uint64_t>, std::shared_ptr<DiskCache>> caches;
  std::atomic<uint64_t> unwritten_bytes{0};
  std::atomic<int64_t> tiers{0};
};

// With more objects open than this, a descriptor for each could use up the job's.
constexpr int64_t kMostTiersThatKeepFiles = 128;

// The next epoch may be another process, which counts on the last blocks too.
void FinishWrites() { TaskQueue::CacheWrites().Drain(std::chrono::seconds(10)); }

std::shared_ptr<DiskCache> FindCache(const ReadOptions& options) {
  static std::atomic<bool> finishes_at_exit{false};
  if (!finishes_at_exit.exchange(true)) std::atexit(FinishWrites);

  const tf_ingest::CacheIoScope scope;
  auto& open = PerProcess<OpenCaches>();
  const std::lock_guard lock(open.mutex);
  const auto [entry, first] = open.caches.try_emplace({options.cache_dir, options.cache_limit});
  std::shared_ptr<DiskCache>& cache = entry->second;
  if (cache && !cache->Deleted()) return cache;
  cache = nullptr;
  const Status status = DiskCache::Open(options.cache_dir, options.cache_limit, &cache);
  if (!status.ok() && first) {
    std::fprintf(stderr,
                 "tf_s3e_filesystem: reading without the cache, because "
                 "cache_dir is unusable: %s\n",
                 status.message().c_str());
  }
  return cache;
}

}  // namespace

std::shared_ptr<CacheTier> CacheTier::For(const std::shared_ptr<RemoteObject>& object) {
  if (object->options().cache_dir.empty()) return nullptr;
  auto cache = FindCache(object->options());
  return cache ? std::make_shared<CacheTier>(std::move(cache), object) : nullptr;
}

CacheTier::CacheTier(std::shared_ptr<DiskCache> cache, std::shared_ptr<RemoteObject> object)
    : cache_(std::move(cache)),
      object_(std::move(object)),
      identity_(object_->source()->Endpoint() + '\0' + object_->url()),
      chunk_size_(std::min(kMiB, object_->options().block_size)) {
  ++PerProcess<OpenCaches>().tiers;
}

CacheTier::~CacheTier() {
  --PerProcess<OpenCaches>().tiers;
  const tf_ingest::CacheIoScope scope;
  half_read_ = nullptr;
}

ChunkKey CacheTier::Key(uint64_t offset) const {
  const ObjectVersion* version = object_->version();
  // A listing or a manifest may give an ETag without its quotes.
  return {identity_, '"' + std::string(version != nullptr ? BareEtag(version->etag) : "") + '"',
          offset};
}

ByteRange CacheTier::ChunkAt(uint64_t offset) const {
  const uint64_t start = offset - offset % chunk_size_;
  return {start, std::min(chunk_size_, object_->version()->size - start)};
}

bool CacheTier::MayHold(const Block& block) const {
  const tf_ingest::CacheIoScope scope;
  return cache_->MayHold(Key(block.offset()));
}

bool CacheTier::Load(Block* block) const {
  const tf_ingest::CacheIoScope scope;
  for (uint64_t at = block->filled(); at < block->size();) {
    const Span span;
    const uint64_t size = std::min(chunk_size_, block->size() - at);
    const uint64_t offset = block->offset() + at;
    const auto chunk = cache_->Find(Key(offset), size);
    if (!chunk || !chunk->Read(0, size, block->data() + at)) return false;
    CountHit(span, offset, size);
    at += size;
    if (at < block->size()) block->Publish(at);
  }
  return true;
}

ByteRange CacheTier::LoadPieces(ByteRange wanted, char* out) const {
  const tf_ingest::CacheIoScope scope;
  const uint64_t end = wanted.offset + wanted.length;
  ByteRange missing;
  for (uint64_t at = wanted.offset; at < end;) {
    const Span span;
    const auto [chunk, size] = ChunkAt(at);
    const uint64_t piece = ChunkFile::PieceSize(size);
    const uint64_t stop = std::min(end - chunk, size);
    const auto file = cache_->Find(Key(chunk), size);
    const auto has = [&](uint64_t byte) { return file && file->Has(byte); };
    // In runs of pieces that are all there, or all not.
    for (uint64_t from = at - chunk, to = 0; from < stop; from = to) {
      to = from - from % piece + piece;
      while (to < stop && has(to) == has(from)) to += piece;
      const uint64_t length = std::min(to, stop) - from;
      if (has(from) && file->Read(from, from + length, out + (chunk + from - wanted.offset))) {
        CountHit(span, chunk + from, length);
        continue;
      }
      if (missing.length == 0) missing.offset = chunk + from - from % piece;
      missing.length = chunk + std::min(to, size) - missing.offset;
    }
    at = chunk + size;
  }
  return missing;
}

void CacheTier::CountHit(const Span& span, uint64_t offset, uint64_t size) const {
  Count(Counter::kCacheHits);
  Count(Counter::kCacheBytes, size);
  object_->Report(span, tf_ingest::EventKind::kS3CacheHit, offset, size);
}

uint64_t CacheTier::ReadDirectly(ByteRange wanted, char* out) {
  const tf_ingest::CacheIoScope scope;
  const Span span;
  const auto [chunk, size] = ChunkAt(wanted.offset);
  const uint64_t from = wanted.offset - chunk;
  const uint64_t to = std::min(size, from + wanted.length);
  std::unique_lock lock(mutex_);
  auto file = std::exchange(half_read_, nullptr);
  const bool continues = file && half_read_offset_ == chunk;
  lock.unlock();
  if (!continues) file = cache_->Find(Key(chunk), size);
  if (!file || !file->Read(from, to, out)) {
    last_miss_ = wanted.offset;
    return 0;
  }
  if (to < size && PerProcess<OpenCaches>().tiers <= kMostTiersThatKeepFiles) {
    lock.lock();
    half_read_ = std::move(file);
    half_read_offset_ = chunk;
    lock.unlock();
  }
  // Once for each chunk, as when it is loaded into a block.
  if (from == 0) CountHit(span, chunk, size);
  return to - from;
}

void CacheTier::Warm(ByteRange range) {
  TaskQueue::Disk().Post([self = shared_from_this(), this, range] {
    const tf_ingest::CacheIoScope scope;
    const uint64_t first = range.offset - range.offset % chunk_size_;
    uint64_t end = first;
    while (end < range.offset + range.length && cache_->MayHold(Key(end))) end += chunk_size_;
    if (end < range.offset + range.length) last_miss_ = end;
    // Neighbours leave the page cache together, so the last speaks for the rest. The first cannot:
    // it may be there because the range before this one ended in it.
    if (end == first || cache_->Warm(Key(end - chunk_size_))) return;
    for (uint64_t at = first; at < end - chunk_size_; at += chunk_size_) cache_->Warm(Key(at));
  });
}

void CacheTier::Store(std::shared_ptr<const Block> block, uint64_t from) {
  const uint64_t size = block->size();
  Count(Counter::kCacheMisses,
        ((block->offset() + from) % chunk_size_ + size - from + chunk_size_ - 1) / chunk_size_);
  // Without an ETag nothing tells one version from the next.
  if (object_->version()->etag.empty()) return;
  // Waiting blocks hold the budget, which slows read-ahead to the disk's pace.
  // Past the whole budget the disk is stuck, and reads go on without it.
  auto& unwritten = PerProcess<OpenCaches>().unwritten_bytes;
  if (unwritten > PerProcess<MemoryBudget>().limit()) return;
  unwritten += size;
  TaskQueue::CacheWrites().Post(
      [self = shared_from_this(), this, block = std::move(block), from, size, &unwritten] {
        const tf_ingest::CacheIoScope scope;
        for (std::string_view rest(block->data() + from, size - from); !rest.empty();) {
          const uint64_t offset = block->offset() + size - rest.size();
          const auto [chunk, length] = ChunkAt(offset);
          const std::string_view bytes = rest.substr(0, chunk + length - offset);
          cache_->Store(Key(chunk), {length, offset - chunk, bytes});
          rest.remove_prefix(bytes.size());
        }
        unwritten -= size;
      });
}

}  // namespace s3e
