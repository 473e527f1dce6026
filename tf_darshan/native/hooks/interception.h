// One intercepted libc call, from before it is made until it has been recorded.
#pragma once

#include <sys/stat.h>

#include <cerrno>
#include <cstdint>

#include "tf_darshan/native/record/recorder.h"

namespace tf_darshan {

// What a call acts on. With only a handle, it is the disk cache's.
struct Subject {
  Handle handle{-1};
  Descriptor* descriptor = nullptr;
  File* file = nullptr;
  bool recorded = false;
};

// A file as a call names it.
struct Name {
  int directory_fd;
  const char* text;
};

struct FileFacts {
  mode_t mode;
  int64_t size;
  dev_t device;
  uint32_t block_size = 0;
};

// Whatever it does, the caller sees errno as the call left it.
class Interception {
 public:
  // For the offset of a call that uses and moves the handle's position.
  static constexpr int64_t kAtPosition = -1;

  Interception() : errno_(errno), saved_errno_(errno_) {}
  ~Interception() {
    if (!passed_) errno_ = saved_errno_;
  }

  bool is_open() const { return recorder_.is_open(); }

  // Makes a call that is not recorded, and may block for ever.
  template <typename Function, typename... Args>
  auto Pass(Function* function, Args... args) {
    recorder_.Release();
    passed_ = true;
    errno_ = saved_errno_;
    return function(args...);
  }

  template <typename Function, typename... Args>
  auto Time(Function* function, Args... args) {
    errno_ = saved_errno_;
    span_.start = recorder_.BeginCall();
    const auto result = function(args...);
    saved_errno_ = errno_;
    span_.end = recorder_.EndCall();
    return result;
  }

  // Before the call.

  Subject Find(Handle handle) {
    if (!is_open()) return {};
    if (this_thread.purpose != Purpose::kJob) {
      return {handle, nullptr, nullptr, this_thread.purpose == Purpose::kDiskCache};
    }
    Descriptor* descriptor = recorder_.capture().descriptors.Find(handle.fd);
    if (descriptor == nullptr) return {};
    File* file = descriptor->file.load(std::memory_order_acquire);
    if (file == nullptr && !descriptor->ignored.load(std::memory_order_relaxed)) {
      file = Adopt(handle.fd, *descriptor);
    }
    return {handle, descriptor, file, file != nullptr};
  }

  // For a call that Darshan's counters cover. Returns whether to make it through Darshan's
  // wrapper; if it is not, the file keeps the built-in counts.
  bool Route(const Subject& subject, bool has_wrapper) {
    if (subject.file == nullptr) return false;
    const auto& binding = subject.descriptor->bindings[Index(subject.handle.layer())];
    if (binding.load(std::memory_order_acquire) == Descriptor::Binding::kNone) BindAdopted(subject);
    if (recorder_.capture().darshan == nullptr) return false;
    if (has_wrapper && binding.load() == Descriptor::Binding::kDarshan) return true;
    MarkBypassed(subject);
    return false;
  }

  // Forgets the descriptor first, since another thread may be given its number at once.
  Subject Closing(Handle handle);
  void Closing(unsigned first_fd, unsigned last_fd);

  // After the call. Each does nothing unless the subject is recorded.

  void Failed(Call call, const Subject& subject);
  void Operated(Call call, const Subject& subject, int64_t offset = Event::kNoOffset,
                int64_t bytes = 0);
  // With `to_read`, the caller reports the call's time as a read, so here it takes none.
  void Mapped(const Subject& subject, int64_t offset, int64_t bytes, bool to_read);
  void Transferred(Call call, const Subject& subject, int64_t offset, int64_t bytes);
  // For a transfer whose buffer was not aligned.
  void Misaligned(const Subject& subject);
  void Copied(const Subject& from, int64_t from_offset, const Subject& to, int64_t to_offset,
              int64_t bytes);
  void Sought(Call call, const Subject& subject, int64_t position);
  void Duplicated(const Subject& source, int fd);
  void Converted(Call call, const Subject& source, Handle handle);

  // `handle.fd` is negative if the call failed. `flags` are as for open.
  void Opened(Call call, Name name, Handle handle, int flags);
  // `facts` may be null. The call's time goes to `name`, and a rename also counts for `target`.
  void Named(Call call, Name name, bool succeeded, const FileFacts* facts = nullptr,
             Name target = {});

 private:
  File* Adopt(int fd, Descriptor& descriptor);
  File* AddOpenFile(const Path& path, int fd);
  File* AddFile(const Path& path, const FileFacts* facts);
  bool Resolve(Name name, bool succeeded, Path& path);
  File* NamedLast(Name name) const;
  void BindAdopted(const Subject& subject);
  void Bind(const Subject& subject, Origin origin);
  void MarkBypassed(const Subject& subject);

  int& errno_;
  int saved_errno_;
  bool passed_ = false;
  Recorder recorder_;
  Span span_{};
};

}  // namespace tf_darshan
