#include "tf_s3e_filesystem/native/prefetch/memory/spill.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "common/events.h"
#include "tf_s3e_filesystem/native/base/descriptor.h"
#include "tf_s3e_filesystem/native/base/environment.h"
#include "tf_s3e_filesystem/native/base/per_process.h"
#include "tf_s3e_filesystem/native/base/statistics.h"
#include "tf_s3e_filesystem/native/base/task_queue.h"

namespace s3e {

// Grows at its end, and has holes punched where blocks were.
class SpillFile {
 public:
  explicit SpillFile(Descriptor file) : file_(std::move(file)) {}

  int descriptor() const { return file_.get(); }

  bool Charge(uint64_t size, uint64_t limit) {
    if ((used_ += size) <= limit) return true;
    used_ -= size;
    return false;
  }

  // Whole pages, or a hole would not free the ones at its edges.
  uint64_t Place(uint64_t size) { return end_.fetch_add(InPages(size)); }

  // On a filesystem without holes the space stays charged until the file closes.
  void Free(uint64_t position, uint64_t size) {
    if (fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  static_cast<off_t>(position), static_cast<off_t>(InPages(size))) == 0) {
      used_ -= size;
    }
  }

 private:
  static uint64_t InPages(uint64_t size) { return (size + 4095) / 4096 * 4096; }

  const Descriptor file_;
  std::atomic<uint64_t> used_{0};
  std::atomic<uint64_t> end_{0};
};

namespace {

struct SpillFiles {
  std::mutex mutex;
  std::map<std::string, std::weak_ptr<SpillFile>> by_folder;
  std::set<std::string> warned_about;
};

Descriptor OpenUnnamed(const std::string& folder) {
  std::error_code shown_by_mkostemp;
  std::filesystem::create_directories(folder, shown_by_mkostemp);
  std::string path = folder + "/s3e-spill-XXXXXX";
  Descriptor file(mkostemp(path.data(), O_CLOEXEC));
  if (file.valid()) unlink(path.c_str());
  return file;
}

// Null, after one warning, if the folder is unusable.
std::shared_ptr<SpillFile> FindFile(std::string folder) {
  if (folder.empty()) {
    folder = Variables()["TMPDIR"];
    if (folder.empty()) folder = "/tmp";
  }
  auto& files = PerProcess<SpillFiles>();
  const std::lock_guard lock(files.mutex);
  std::weak_ptr<SpillFile>& known = files.by_folder[folder];
  if (auto file = known.lock()) return file;
  const tf_ingest::CacheIoScope scope;
  Descriptor opened = OpenUnnamed(folder);
  if (opened.valid()) {
    auto file = std::make_shared<SpillFile>(std::move(opened));
    known = file;
    return file;
  }
  const std::string cause = std::generic_category().message(errno);
  if (files.warned_about.insert(folder).second) {
    std::fprintf(stderr, "tf_s3e_filesystem: not spilling, because spill_dir is unusable: %s: %s\n",
                 folder.c_str(), cause.c_str());
  }
  return nullptr;
}

}  // namespace

std::shared_ptr<SpilledBlock> SpilledBlock::Spill(std::shared_ptr<const Block> block,
                                                  const ReadOptions& options) {
  if (block->size() > options.spill_limit) return nullptr;
  auto file = FindFile(options.spill_dir);
  if (!file || !file->Charge(block->size(), options.spill_limit)) return nullptr;
  Count(Counter::kBytesSpilled, block->size());
  auto spilled = std::make_shared<SpilledBlock>(std::move(file), std::move(block));
  TaskQueue::Disk().Post([weak = std::weak_ptr(spilled)] {
    if (const auto alive = weak.lock()) alive->Write();
  });
  return spilled;
}

SpilledBlock::SpilledBlock(std::shared_ptr<SpillFile> file, std::shared_ptr<const Block> block)
    : file_(std::move(file)),
      size_(block->size()),
      position_(file_->Place(size_)),
      block_(std::move(block)) {}

SpilledBlock::~SpilledBlock() {
  TaskQueue::Disk().Post([file = file_, position = position_, size = size_]() mutable {
    const tf_ingest::CacheIoScope scope;
    file->Free(position, size);
    file = nullptr;
  });
}

void SpilledBlock::Write() {
  const tf_ingest::CacheIoScope scope;
  const bool written = pwrite(file_->descriptor(), block_->data(), size_,
                              static_cast<off_t>(position_)) == static_cast<ssize_t>(size_);
  const std::lock_guard lock(mutex_);
  written_ = written;
  block_ = nullptr;
}

bool SpilledBlock::Read(uint64_t from, uint64_t length, char* out) {
  std::unique_lock lock(mutex_);
  const auto block = block_;
  const bool written = written_;
  lock.unlock();
  if (block) {
    std::memcpy(out, block->data() + from, length);
    return true;
  }
  const tf_ingest::CacheIoScope scope;
  return written && pread(file_->descriptor(), out, length, static_cast<off_t>(position_ + from)) ==
                        static_cast<ssize_t>(length);
}

}  // namespace s3e
