#include "tf_darshan/native/hooks/interception.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

namespace tf_darshan {
namespace {

using Binding = Descriptor::Binding;

// System calls here, not libc's functions, which a preloaded Darshan would count as the job's.
int64_t KernelPosition(int fd) { return syscall(SYS_lseek, fd, 0, SEEK_CUR); }

int64_t Position(Handle handle) {
  return std::max<int64_t>(
      0, handle.stream == nullptr ? KernelPosition(handle.fd) : ftello(handle.stream));
}

Call AsCacheCall(Call call) {
  constexpr Call kByCategory[] = {Call::kCacheRead, Call::kCacheWrite, Call::kCacheMeta};
  return kByCategory[Index(Info(call).category)];
}

bool IsKnown(const Descriptor& descriptor) {
  return descriptor.file.load(std::memory_order_relaxed) != nullptr ||
         descriptor.ignored.load(std::memory_order_relaxed);
}

bool IsData(const FileFacts* facts) {
  return facts == nullptr || S_ISREG(facts->mode) || S_ISDIR(facts->mode);
}

File* WithFacts(File* file, const FileFacts* facts) {
  if (file == nullptr || facts == nullptr || file->path() == FileTable::kOtherFiles) return file;
  const bool is_directory = S_ISDIR(facts->mode);
  file->kind.store(is_directory ? FileKind::kDirectory : FileKind::kFile,
                   std::memory_order_relaxed);
  if (!is_directory) file->size.Set(facts->size);
  if (facts->block_size != 0) file->block_size.store(facts->block_size, std::memory_order_relaxed);
  if (facts->device != 0) file->device.Set(static_cast<int64_t>(facts->device));
  return file;
}

void Forget(int fd, Descriptor& descriptor, DarshanLink* darshan) {
  descriptor.ignored.store(false, std::memory_order_relaxed);
  File* file = descriptor.file.exchange(nullptr);
  if (file == nullptr) return;
  for (const Layer layer : {Layer::kPosix, Layer::kStdio}) {
    const Binding binding = descriptor.bindings[Index(layer)].exchange(Binding::kNone);
    if (binding == Binding::kNone) continue;
    if (LayerCounters* counters = file->counters(layer)) ForgetLastBytes(*counters);
    if (binding == Binding::kDarshan && darshan != nullptr) {
      darshan->Unbind({fd, layer == Layer::kStdio ? descriptor.stream.load() : nullptr});
    }
  }
}

}  // namespace

File* Interception::AddFile(const Path& path, const FileFacts* facts) {
  if (!IsData(facts)) return nullptr;
  return WithFacts(recorder_.capture().files.FindOrAdd(path.view(), FileKind::kFile), facts);
}

// After a call that succeeded.
File* Interception::NamedLast(Name name) const {
  const ThreadSlot& slot = *this_thread.slot;
  const bool is_known = slot.named_in == recorder_.capture().generation && slot.named != nullptr;
  if (!is_known || name.text == nullptr || name.text[0] != '/') return nullptr;
  return slot.named->path() == name.text ? slot.named : nullptr;
}

File* Interception::AddOpenFile(const Path& path, int fd) {
  struct stat status;
  if (syscall(SYS_fstat, fd, &status) != 0) return nullptr;
  const FileFacts facts{status.st_mode, status.st_size, status.st_dev,
                        static_cast<uint32_t>(status.st_blksize)};
  return AddFile(path, &facts);
}

File* Interception::Adopt(int fd, Descriptor& descriptor) {
  if (!IsCapturingProcess()) return nullptr;
  Path path;
  // A batch system sends the job's messages to a file, but they are not its data.
  const bool recorded = fd != STDOUT_FILENO && fd != STDERR_FILENO && path.OfDescriptor(fd) &&
                        recorder_.capture().options.filter.Records(path.view());
  File* file = recorded ? AddOpenFile(path, fd) : nullptr;
  if (file == nullptr) {
    // A number that is not open may become a file without passing through a hook.
    if (KernelPosition(fd) >= 0 || errno != EBADF) descriptor.ignored.store(true);
    return nullptr;
  }
  descriptor.position_is_shared.store(true);
  descriptor.file.store(file, std::memory_order_release);
  return file;
}

void Interception::MarkBypassed(const Subject& subject) {
  if (LayerCounters* counters = recorder_.Counters(*subject.file, subject.handle.layer())) {
    counters->bypassed_darshan.store(true, std::memory_order_relaxed);
  }
}

void Interception::BindAdopted(const Subject& subject) {
  // One thread adopts it. Others that come meanwhile go round Darshan.
  Binding none = Binding::kNone;
  auto& binding = subject.descriptor->bindings[Index(subject.handle.layer())];
  if (!binding.compare_exchange_strong(none, Binding::kBuiltin)) return;
  Bind(subject, {Origin::kAdopted, Position(subject.handle)});
}

void Interception::Bind(const Subject& subject, Origin origin) {
  const Layer layer = subject.handle.layer();
  Descriptor& descriptor = *subject.descriptor;
  LayerCounters* counters = recorder_.Counters(*subject.file, layer);
  if (counters == nullptr) return;
  if (origin.kind == Origin::kOpened || origin.kind == Origin::kAdopted) {
    ForgetLastBytes(*counters);
    counters->cursor.Set(origin.detail);
    descriptor.positions[Index(layer)].Set(origin.detail);
  }
  if (layer == Layer::kStdio) descriptor.stream.store(subject.handle.stream);
  DarshanLink* darshan = recorder_.capture().darshan;
  const bool linked =
      darshan != nullptr && darshan->Bind(subject.handle, origin, descriptor, *subject.file);
  if (!linked) counters->bypassed_darshan.store(true, std::memory_order_relaxed);
  descriptor.bindings[Index(layer)].store(linked ? Binding::kDarshan : Binding::kBuiltin,
                                          std::memory_order_release);
}

Subject Interception::Closing(Handle handle) {
  if (!is_open()) {
    // A signal handler may close a file while its thread is inside another hook.
    Capture* outer = this_thread.slot == nullptr ? nullptr : this_thread.slot->in_use.load();
    Descriptor* descriptor = outer == nullptr ? nullptr : outer->descriptors.Find(handle.fd);
    if (descriptor != nullptr) Forget(handle.fd, *descriptor, nullptr);
    return {};
  }
  Subject subject{handle, recorder_.capture().descriptors.Find(handle.fd)};
  if (subject.descriptor != nullptr && IsKnown(*subject.descriptor) && IsCapturingProcess()) {
    if (this_thread.purpose == Purpose::kJob) subject.file = subject.descriptor->file.load();
    Forget(handle.fd, *subject.descriptor, recorder_.capture().darshan);
  }
  subject.recorded = subject.file != nullptr || this_thread.purpose == Purpose::kDiskCache;
  return subject;
}

void Interception::Closing(unsigned first_fd, unsigned last_fd) {
  if (!is_open() || !IsCapturingProcess()) return;
  recorder_.capture().descriptors.ForEach(first_fd, last_fd, [&](int fd, Descriptor& descriptor) {
    if (IsKnown(descriptor)) Forget(fd, descriptor, recorder_.capture().darshan);
  });
}

void Interception::Failed(Call call, const Subject& subject) {
  if (!subject.recorded) return;
  recorder_.LogFailure(subject.file == nullptr ? AsCacheCall(call) : call, span_);
}

void Interception::Operated(Call call, const Subject& subject, int64_t offset, int64_t bytes) {
  if (!subject.recorded) return;
  if (subject.file == nullptr) {
    recorder_.Log(AsCacheCall(call), nullptr, span_, offset, bytes);
  } else {
    recorder_.Operation(call, *subject.file, span_, offset, bytes);
  }
}

void Interception::Mapped(const Subject& subject, int64_t offset, int64_t bytes, bool to_read) {
  if (to_read) span_.end = span_.start;
  Operated(Call::kMmap, subject, offset, bytes);
}

void Interception::Transferred(Call call, const Subject& subject, int64_t offset, int64_t bytes) {
  if (subject.file == nullptr) return Operated(call, subject, offset, bytes);
  int64_t judged_offset = offset;
  if (offset == kAtPosition && recorder_.is_detailed()) {
    const Layer layer = subject.handle.layer();
    judged_offset = offset = subject.descriptor->positions[Index(layer)].Add(bytes);
    if (layer == Layer::kPosix) {
      if (subject.descriptor->position_is_shared.load(std::memory_order_relaxed)) {
        offset = std::max<int64_t>(0, KernelPosition(subject.handle.fd) - bytes);
      }
      if (const LayerCounters* counters = subject.file->counters(layer)) {
        judged_offset = counters->cursor.Get();
      }
    }
  }
  recorder_.Transfer(call, *subject.file, span_, offset, judged_offset, bytes);
}

void Interception::Misaligned(const Subject& subject) {
  if (subject.file == nullptr || !recorder_.is_detailed()) return;
  if (auto* counters = recorder_.Counters(*subject.file, Layer::kPosix))
    counters->off_memory.Add(1);
}

void Interception::Copied(const Subject& from, int64_t from_offset, const Subject& to,
                          int64_t to_offset, int64_t bytes) {
  const Span whole = span_;
  const bool both = from.recorded && to.recorded;
  if (both) span_.end = whole.start + whole.duration() / 2;
  Transferred(Call::kCopyRead, from, from_offset, bytes);
  if (both) span_ = {span_.end, whole.end};
  // The copy that finds the end of the source writes nothing.
  if (bytes > 0) Transferred(Call::kCopyWrite, to, to_offset, bytes);
}

void Interception::Sought(Call call, const Subject& subject, int64_t position) {
  if (subject.file != nullptr) {
    subject.descriptor->positions[Index(subject.handle.layer())].Set(position);
  }
  Operated(call, subject, position);
}

void Interception::Duplicated(const Subject& source, int fd) {
  Descriptor* descriptor = is_open() ? recorder_.capture().descriptors.Find(fd) : nullptr;
  if (descriptor == nullptr || fd == source.handle.fd || !IsCapturingProcess()) return;
  Forget(fd, *descriptor, recorder_.capture().darshan);
  if (source.file != nullptr) {
    Route(source, /*has_wrapper=*/true);
    source.descriptor->position_is_shared.store(true);
    descriptor->position_is_shared.store(true);
    descriptor->file.store(source.file, std::memory_order_release);
    Bind({{fd}, descriptor, source.file, true}, {Origin::kDuplicated, source.handle.fd});
  } else if (source.descriptor != nullptr) {
    descriptor->ignored.store(true);
  }
  Operated(Call::kDup, source);
}

void Interception::Converted(Call call, const Subject& source, Handle handle) {
  if (source.file != nullptr && is_open()) {
    Route(source, /*has_wrapper=*/true);
    source.descriptor->position_is_shared.store(true);
    if (handle.stream != nullptr) {
      source.descriptor->positions[Index(Layer::kStdio)].Set(Position(handle));
    }
    Bind({handle, source.descriptor, source.file, true}, {Origin::kConverted});
  }
  Operated(call, source);
}

bool Interception::Resolve(Name name, bool succeeded, Path& path) {
  // After other errors the kernel may not have read the name, so it may not be readable.
  const bool readable = succeeded || saved_errno_ == ENOENT || saved_errno_ == EACCES ||
                        saved_errno_ == EEXIST || saved_errno_ == ENOTDIR ||
                        saved_errno_ == EISDIR || saved_errno_ == ENOTEMPTY;
  return readable && path.Resolve(name.directory_fd, name.text == nullptr ? "" : name.text) &&
         recorder_.capture().options.filter.Records(path.view());
}

void Interception::Opened(Call call, Name name, Handle handle, int flags) {
  if (handle.fd < 0) return Named(call, name, /*succeeded=*/false);
  Descriptor* descriptor = is_open() ? recorder_.capture().descriptors.Find(handle.fd) : nullptr;
  if (descriptor == nullptr || !IsCapturingProcess()) return;
  Forget(handle.fd, *descriptor, recorder_.capture().darshan);
  if (this_thread.purpose != Purpose::kJob) return Operated(call, Find(handle));

  const bool appends = (flags & O_APPEND) != 0;
  const bool is_unchanged = std::exchange(this_thread.slot->named_by_stat, false) &&
                            (flags & (O_ACCMODE | O_CREAT | O_TRUNC | O_APPEND)) == O_RDONLY;
  File* file = is_unchanged ? NamedLast(name) : nullptr;
  if (Path path; file == nullptr && Resolve(name, /*succeeded=*/true, path)) {
    file = AddOpenFile(path, handle.fd);
  }
  if (file == nullptr) return descriptor->ignored.store(true);
  descriptor->position_is_shared.store(appends, std::memory_order_relaxed);
  descriptor->file.store(file, std::memory_order_release);
  const Subject subject{handle, descriptor, file, true};
  Bind(subject, {Origin::kOpened});
  if (appends) descriptor->positions[Index(Layer::kStdio)].Set(file->size.Get());
  Operated(call, subject);
}

void Interception::Named(Call call, Name name, bool succeeded, const FileFacts* facts,
                         Name target) {
  if (!is_open() || this_thread.purpose == Purpose::kUntraced) return;
  if (this_thread.purpose == Purpose::kDiskCache) {
    const Subject cache = Find({-1});
    return succeeded ? Operated(call, cache) : Failed(call, cache);
  }
  Path path;
  File* named = succeeded && IsData(facts) ? WithFacts(NamedLast(name), facts) : nullptr;
  if (named == nullptr && Resolve(name, succeeded, path)) {
    if (!succeeded) return recorder_.LogFailure(call, span_);
    named = AddFile(path, facts);
  }
  if (named != nullptr) recorder_.Operation(call, *named, span_);
  ThreadSlot& slot = *this_thread.slot;
  slot.named_in = recorder_.capture().generation;
  slot.named = named;
  slot.named_by_stat = facts != nullptr && facts->block_size != 0;
  if (succeeded && target.text != nullptr && Resolve(target, succeeded, path)) {
    File* file = AddFile(path, nullptr);
    LayerCounters* counters = file == nullptr ? nullptr : recorder_.Counters(*file, Layer::kPosix);
    if (counters == nullptr) return;
    recorder_.capture().Add(*counters, Rare::kRenames, 1);
    recorder_.capture().Add(*counters, Rare::kRenameTargets, 1);
  }
}

}  // namespace tf_darshan
