#include "tf_arrow_ops/native/dataset/message_cache.h"

#include <unistd.h>

#include <algorithm>
#include <list>
#include <mutex>
#include <unordered_map>
#include <utility>

namespace tf_arrow {
namespace {

struct Cache {
  using Entry = std::pair<std::string, std::shared_ptr<const StoredMessage>>;

  static int64_t Cost(const Entry& entry) { return 512 + entry.second->head_bytes(); }

  void Erase(const std::string& key) {
    const auto found = by_key.find(key);
    if (found == by_key.end()) return;
    const auto entry = found->second;
    bytes -= Cost(*entry);
    by_key.erase(found);
    entries.erase(entry);
  }

  // Checksums take a 1,024th of what they cover.
  const int64_t most_bytes =
      std::min<int64_t>(64 << 20, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 1024);
  std::mutex mutex;
  std::list<Entry> entries;  // The most recently used first.
  std::unordered_map<std::string_view, std::list<Entry>::iterator> by_key;
  int64_t bytes = 0;
};

Cache& TheCache() {
  static Cache& cache = *new Cache;  // Threads that read ahead can outlive destructors.
  return cache;
}

}  // namespace

std::shared_ptr<const StoredMessage> FindMessage(const std::string& key) {
  Cache& cache = TheCache();
  const std::lock_guard lock(cache.mutex);
  const auto found = cache.by_key.find(key);
  if (found == cache.by_key.end()) return nullptr;
  cache.entries.splice(cache.entries.begin(), cache.entries, found->second);
  return found->second->second;
}

void KeepMessage(const std::string& key, std::shared_ptr<const StoredMessage> message) {
  Cache& cache = TheCache();
  const std::lock_guard lock(cache.mutex);
  if (cache.by_key.count(key) != 0) return;
  cache.bytes += Cache::Cost(cache.entries.emplace_front(key, std::move(message)));
  cache.by_key.emplace(cache.entries.front().first, cache.entries.begin());
  while (cache.bytes > cache.most_bytes) cache.Erase(cache.entries.back().first);
}

void ForgetMessage(const std::string& key) {
  Cache& cache = TheCache();
  const std::lock_guard lock(cache.mutex);
  cache.Erase(key);
}

}  // namespace tf_arrow
