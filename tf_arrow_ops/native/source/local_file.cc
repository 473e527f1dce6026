#include "tf_arrow_ops/native/source/local_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <system_error>

#include "common/events.h"

namespace tf_arrow {
namespace {

// The kernel gives a process 65,530 mappings, and Dataset.cache keeps every batch's.
constexpr int kMaxMappings = 16384;
// Less than this is copied faster than it is mapped.
constexpr int64_t kLeastMapped = 32 << 10;
constexpr size_t kFaultAroundBytes = 64 << 10;
std::atomic<int> live_mappings{0};

[[noreturn]] void FailWithErrno(std::string_view action) {
  const int number = errno;
  Code code = Code::kUnavailable;
  if (number == ENOENT || number == ENOTDIR) code = Code::kNotFound;
  if (number == EACCES || number == EPERM) code = Code::kPermissionDenied;
  if (number == EMFILE || number == ENFILE || number == ENOMEM) code = Code::kResourceExhausted;
  Fail(code, "cannot ", action, " it: ", std::generic_category().message(number));
}

int64_t Nanoseconds(const timespec& time) { return time.tv_sec * 1000000000 + time.tv_nsec; }

class Descriptor {
 public:
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  explicit Descriptor(const std::string& path)
      : number_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (number_ < 0) FailWithErrno("open");
  }
  ~Descriptor() { close(number_); }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  int number() const { return number_; }

  struct stat Status() const {
    struct stat status;
    if (fstat(number_, &status) != 0) FailWithErrno("stat");
    if (!S_ISREG(status.st_mode)) Fail(Code::kFailedPrecondition, "not a regular file");
    return status;
  }

 private:
  int number_;
};

// Maps each range on its own, not the whole file, so that resident memory follows what is in use.
class LocalFile final : public StoredFile {
 public:
  LocalFile(FileVersion& file, ReadMode mode, bool is_shard)
      : descriptor_(file.path), is_shard_(is_shard) {
    const struct stat status = descriptor_.Status();
    const std::string modified = Join(Nanoseconds(status.st_mtim));
    if (file.size < 0) {
      file.size = status.st_size;
      file.etag = modified;
    }
    if (file.size != status.st_size || file.etag != modified) FailAsChanged(file, status.st_size);
    file_ = file;
    // No call sets the time of the last change, so it also tells of writes that hide themselves.
    identity_ = Join(status.st_dev, ":", status.st_ino, ":", status.st_size, ":",
                     Nanoseconds(status.st_ctim));
    struct statfs filesystem;
    maps_ = mode == ReadMode::kMmap ||
            (mode == ReadMode::kAuto && fstatfs(descriptor_.number(), &filesystem) == 0 &&
             !IsNetworkFilesystem(filesystem.f_type));
  }

  int64_t size() const override { return file_.size; }
  std::string Identity() const override { return identity_; }

 private:
  std::vector<Bytes> Fetch(const std::vector<Range>& ranges, bool is_metadata) const override {
    // Touching a mapped page past the end would kill the process.
    const struct stat now = descriptor_.Status();
    if (now.st_size != file_.size || Join(Nanoseconds(now.st_mtim)) != file_.etag) {
      FailAsChanged(file_, now.st_size);
    }
    std::vector<Bytes> results;
    results.reserve(ranges.size());
    for (const Range& range : ranges) {
      const bool maps =
          maps_ && !is_metadata && range.length >= kLeastMapped && live_mappings < kMaxMappings;
      Bytes mapped = maps ? Map(range) : Bytes();
      results.push_back(mapped.owner ? std::move(mapped) : Copy(range));
    }
    return results;
  }

  Bytes Copy(Range range) const {
    return MakeBytes(range.length, range.offset, [&](char* out) {
      for (int64_t done = 0; done < range.length;) {
        const ssize_t count =
            pread(descriptor_.number(), out + done, range.length - done, range.offset + done);
        if (count == 0) FailAsChanged(file_, range.offset + done);
        if (count < 0 && errno != EINTR) FailWithErrno("read");
        done += std::max<ssize_t>(count, 0);
      }
    });
  }

  // Empty if the filesystem cannot map.
  Bytes Map(Range range) const {
    static const int64_t page_bytes = sysconf(_SC_PAGESIZE);
    const int64_t lead = range.offset % page_bytes;
    const size_t length = lead + range.length;
    const int64_t start_ns = tf_ingest::BeginMappedRead();
    // The faults are taken here, in the thread that reads ahead. Touching a byte in each 64 KiB
    // costs less than populating, but raises SIGBUS in a file that is cut just then.
    void* address = mmap(nullptr, length, PROT_READ, MAP_SHARED | (is_shard_ ? 0 : MAP_POPULATE),
                         descriptor_.number(), range.offset - lead);
    if (address == MAP_FAILED) return {};
    for (size_t at = 0; is_shard_ && at < length + kFaultAroundBytes; at += kFaultAroundBytes) {
      static_cast<void>(static_cast<const volatile char*>(address)[std::min(at, length - 1)]);
    }
    ++live_mappings;
    const std::shared_ptr<void> mapping(address, [length](void* mapped) {
      munmap(mapped, length);
      --live_mappings;
    });
    if (start_ns != 0) {
      tf_ingest::Emit({tf_ingest::EventKind::kMappedRead, false, file_.path.data(),
                       file_.path.size(), range.offset, static_cast<uint64_t>(range.length),
                       file_.size, start_ns, tf_ingest::NowNanos()});
    }
    return {static_cast<const char*>(address) + lead, range.length, mapping};
  }

  Descriptor descriptor_;
  const bool is_shard_;
  FileVersion file_;
  std::string identity_;
  bool maps_ = false;
};

}  // namespace

bool IsNetworkFilesystem(int64_t type) {
  switch (static_cast<uint32_t>(type)) {
    case 0x0BD00BD0:  // Lustre
    case 0x00006969:  // NFS
    case 0x47504653:  // GPFS
    case 0x19830326:  // BeeGFS
    case 0x00C36400:  // CephFS
    case 0xAAD7AAEA:  // PanFS
    case 0x18031977:  // WekaFS
    case 0x20030528:  // OrangeFS
    case 0x5346414F:  // AFS
    case 0xFF534D42:  // CIFS
    case 0xFE534D42:  // SMB2
    case 0x01021997:  // 9P
    case 0x65735546:  // FUSE, which mounts most object stores
      return true;
    default:
      return false;
  }
}

std::unique_ptr<StoredFile> OpenLocalFile(FileVersion& file, ReadMode mode, bool is_shard) {
  return std::make_unique<LocalFile>(file, mode, is_shard);
}

}  // namespace tf_arrow
