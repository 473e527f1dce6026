#include "tf_darshan/native/record/file_table.h"

#include <algorithm>
#include <cstring>

namespace tf_darshan {

FileTable::FileTable(Arena& arena, int64_t max_files)
    : arena_(arena), max_files_(std::min(max_files, kMostFiles)), buckets_(arena.New<Buckets>()) {}

File* FileTable::FindOrAdd(std::string_view path, FileKind kind) {
  if (buckets_ == nullptr) return nullptr;
  path = max_files_ == 0 ? kOtherFiles : path.substr(0, UINT16_MAX);
  const auto hash = static_cast<uint32_t>(std::hash<std::string_view>{}(path));
  std::atomic<File*>& bucket = (*buckets_)[hash % buckets_->size()];
  File* head = bucket.load(std::memory_order_acquire);
  File* made = nullptr;
  do {
    for (File* file = head; file != nullptr; file = file->next_in_bucket) {
      if (file->hash == hash && file->path() == path) return file;
    }
    if (made == nullptr) {
      if (next_id_.load(std::memory_order_relaxed) >= max_files_ && path != kOtherFiles) {
        overflowed_.store(true, std::memory_order_relaxed);
        return FindOrAdd(kOtherFiles, FileKind::kFile);
      }
      made = arena_.New<File>(path.size() + 1);
      if (made == nullptr) return nullptr;
      made->hash = hash;
      made->id = next_id_.fetch_add(1, std::memory_order_relaxed);
      made->size.Set(-1);
      made->kind.store(kind, std::memory_order_relaxed);
      made->path_length = static_cast<uint16_t>(path.size());
      std::memcpy(reinterpret_cast<char*>(made + 1), path.data(), path.size());
    }
    made->next_in_bucket = head;
  } while (!bucket.compare_exchange_strong(head, made));
  Push(all_, made);
  return made;
}

std::vector<File*> FileTable::List() const {
  File* const newest = all_.load();
  std::vector<File*> files(next_id_.load());
  for (File* file = newest; file != nullptr; file = file->next) files[file->id] = file;
  // A thread that loses the race to add a path leaves its id unused.
  files.erase(std::remove(files.begin(), files.end(), nullptr), files.end());
  return files;
}

}  // namespace tf_darshan
