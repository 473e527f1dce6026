// The functions that stand in for libc's, one template for each shape in libc_calls.h.
//
// Built without exceptions: a thread cancelled inside read() is unwound through these frames by the
// system's unwinder, which must not meet the cleanup code of our own static one.
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include <algorithm>
#include <cstdarg>
#include <cstring>

#include "tf_darshan/native/hooks/interception.h"
#include "tf_darshan/native/hooks/symbols.h"

namespace tf_darshan {

std::array<Targets, kSymbolCount> targets;

namespace {

constexpr int64_t kAtPosition = Interception::kAtPosition;
constexpr FileFacts kDirectoryFacts{S_IFDIR, 0, 0};
constexpr const FileFacts* kDirectory = &kDirectoryFacts;
constexpr const FileFacts* kAny = nullptr;

template <Symbol symbol, typename Result, typename... Args>
auto Next(Args...) {
  return reinterpret_cast<Result (*)(Args...)>(targets[Index(symbol)].next);
}

Handle HandleOf(int fd) { return {fd}; }
Handle HandleOf(DIR* directory) { return {directory == nullptr ? -1 : dirfd(directory)}; }
Handle HandleOf(FILE* stream) { return {stream == nullptr ? -1 : fileno_unlocked(stream), stream}; }

// How Darshan takes part in a call.
enum class Darshan { kIgnores, kCounts, kWouldMiscount };

// Makes a call on an open file, then runs record(interception, subject, result).
template <Symbol symbol, typename Result, typename Open, typename Record, typename... Args>
Result OnHandle(Open open, Darshan darshan, Record record, Args... args) {
  auto* function = Next<symbol, Result>(args...);
  Interception call;
  const Subject subject = call.Find(HandleOf(open));
  if (!subject.recorded) return call.Pass(function, args...);
  if (darshan != Darshan::kIgnores) {
    void* wrapper = targets[Index(symbol)].darshan_wrapper.load(std::memory_order_relaxed);
    if (call.Route(subject, wrapper != nullptr && darshan == Darshan::kCounts)) {
      function = reinterpret_cast<decltype(function)>(wrapper);
    }
  }
  const Result result = call.Time(function, args...);
  record(call, subject, result);
  return result;
}

// Makes a call that names its file, then runs record(interception, result).
template <Symbol symbol, typename Result, typename Record, typename... Args>
Result OnName(Record record, Args... args) {
  Interception call;
  if (!call.is_open()) return call.Pass(Next<symbol, Result>(args...), args...);
  const Result result = call.Time(Next<symbol, Result>(args...), args...);
  record(call, result);
  return result;
}

auto RecordOperation(Call kind) {
  return [=](Interception& call, const Subject& subject, int result) {
    result < 0 ? call.Failed(kind, subject) : call.Operated(kind, subject);
  };
}

bool IsAligned(const void* buffer) { return reinterpret_cast<uintptr_t>(buffer) % 8 == 0; }

// `size` is that of a vectored call's array, which can be read once the call has succeeded.
bool IsAligned(Call kind, const void* data, size_t size) {
  if (kind != Call::kReadv && kind != Call::kPreadv && kind != Call::kWritev &&
      kind != Call::kPwritev) {
    return IsAligned(data);
  }
  const auto* vectors = static_cast<const iovec*>(data);
  return std::all_of(vectors, vectors + static_cast<int>(size),
                     [](const iovec& each) { return IsAligned(each.iov_base); });
}

auto RecordTransfer(Call kind, int64_t offset, const void* data, size_t size) {
  return [=](Interception& call, const Subject& subject, ssize_t bytes) {
    if (bytes < 0) return call.Failed(kind, subject);
    call.Transferred(kind, subject, offset, bytes);
    if (!IsAligned(kind, data, size)) call.Misaligned(subject);
  };
}

// As in Darshan, a stream call that moves nothing is not counted.
template <typename Measure>
auto RecordStreamTransfer(Call kind, Measure bytes_moved) {
  return [=](Interception& call, const Subject& subject, auto result) {
    const int64_t bytes = bytes_moved(result);
    if (bytes >= 0) {
      call.Transferred(kind, subject, kAtPosition, bytes);
    } else if (ferror_unlocked(subject.handle.stream) != 0) {
      call.Failed(kind, subject);
    }
  };
}

auto RecordOpen(Name name, int flags) {
  return [=](Interception& call, int fd) {
    // An unnamed file is opened by its directory's name. It is adopted when it is first used.
    if (fd >= 0 && (flags & O_TMPFILE) == O_TMPFILE) return call.Closing(fd, fd);
    call.Opened(Call::kOpen, name, {fd}, flags);
  };
}

auto RecordStat(Name name, const struct stat* status) {
  return [=](Interception& call, int result) {
    if (result != 0) return call.Named(Call::kStat, name, false);
    const FileFacts facts{status->st_mode, status->st_size, status->st_dev,
                          static_cast<uint32_t>(status->st_blksize)};
    call.Named(Call::kStat, name, true, &facts);
  };
}

auto RecordNamed(Call kind, Name name, const FileFacts* facts, Name target = {}) {
  return
      [=](Interception& call, int result) { call.Named(kind, name, result == 0, facts, target); };
}

// Opening and closing.

template <Symbol symbol, typename... Rest>
int Open(const char* path, int flags, Rest... rest) {
  return OnName<symbol, int>(RecordOpen({AT_FDCWD, path}, flags), path, flags, rest...);
}

template <Symbol symbol, typename... Rest>
int OpenAt(int directory, const char* path, int flags, Rest... rest) {
  return OnName<symbol, int>(RecordOpen({directory, path}, flags), directory, path, flags, rest...);
}

template <Symbol symbol, typename... Rest>
int Create(char* path, Rest... rest) {
  return OnName<symbol, int>(RecordOpen({AT_FDCWD, path}, O_CREAT), path, rest...);
}

template <Symbol symbol, Call kind, typename Open>
int Close(Open open) {
  Interception call;
  const Subject subject = call.Closing(HandleOf(open));
  if (!subject.recorded) return call.Pass(Next<symbol, int>(open), open);
  const int result = call.Time(Next<symbol, int>(open), open);
  RecordOperation(kind)(call, subject, result);
  return result;
}

template <Symbol symbol>
int CloseRange(unsigned first, unsigned last, int flags) {
  constexpr int kOnlyAtExec = 1 << 2;  // CLOSE_RANGE_CLOEXEC
  Interception call;
  if ((flags & kOnlyAtExec) == 0) call.Closing(first, last);
  return call.Pass(Next<symbol, int>(first, last, flags), first, last, flags);
}

template <Symbol symbol>
void CloseFrom(int first) {
  Interception call;
  call.Closing(first, ~0U);
  call.Pass(Next<symbol, void>(first), first);
}

template <Symbol symbol, typename... Rest>
int Duplicate(int fd, Rest... rest) {
  Interception call;
  if (!call.is_open()) return call.Pass(Next<symbol, int>(fd, rest...), fd, rest...);
  const Subject source = call.Find({fd});
  const int result = call.Time(Next<symbol, int>(fd, rest...), fd, rest...);
  result < 0 ? call.Failed(Call::kDup, source) : call.Duplicated(source, result);
  return result;
}

template <Symbol symbol>
int Fcntl(int fd, int command, void* argument) {
  if (command == F_DUPFD || command == F_DUPFD_CLOEXEC) {
    return Duplicate<symbol>(fd, command, argument);
  }
  return Next<symbol, int>(fd, command, argument)(fd, command, argument);
}

// Descriptors that are not files. If the last file with the number was closed behind our back, by a
// raw system call say, it would be charged with their reads and their waiting.

void ForgetDescriptor(int fd) { Interception().Closing(fd, fd); }

int ForgetPair(int result, const int* ends) {
  if (result == 0) {
    ForgetDescriptor(ends[0]);
    ForgetDescriptor(ends[1]);
  }
  return result;
}

template <Symbol symbol, typename... Args>
int MakeOther(Args... args) {
  const int fd = Next<symbol, int>(args...)(args...);
  if (fd >= 0) ForgetDescriptor(fd);
  return fd;
}

template <Symbol symbol, typename... Rest>
int MakePipe(int* ends, Rest... rest) {
  return ForgetPair(Next<symbol, int>(ends, rest...)(ends, rest...), ends);
}

template <Symbol symbol>
int MakeSocketPair(int domain, int type, int protocol, int* ends) {
  const auto next = Next<symbol, int>(domain, type, protocol, ends);
  return ForgetPair(next(domain, type, protocol, ends), ends);
}

// Data. `size` is a count of vectors for the vectored calls, and is only passed on.

template <Symbol symbol, Call kind, typename... Rest>
ssize_t Transfer(int fd, void* data, size_t size, Rest... rest) {
  return OnHandle<symbol, ssize_t>(
      fd, Darshan::kCounts, RecordTransfer(kind, kAtPosition, data, size), fd, data, size, rest...);
}

template <Symbol symbol, Call kind, typename... Rest>
ssize_t TransferAt(int fd, void* data, size_t size, off_t offset, Rest... rest) {
  // preadv2 takes -1 for the current position, and Darshan takes that for an offset.
  const Darshan darshan = offset == kAtPosition ? Darshan::kWouldMiscount : Darshan::kCounts;
  return OnHandle<symbol, ssize_t>(fd, darshan, RecordTransfer(kind, offset, data, size), fd, data,
                                   size, offset, rest...);
}

template <Symbol symbol, typename... Args>
ssize_t Copy(int from_fd, const off_t* from_end, int to_fd, const off_t* to_end, Args... args) {
  Interception call;
  const Subject from = call.Find({from_fd});
  const Subject to = call.Find({to_fd});
  if (!from.recorded && !to.recorded) return call.Pass(Next<symbol, ssize_t>(args...), args...);
  call.Route(from, /*has_wrapper=*/false);
  call.Route(to, /*has_wrapper=*/false);
  const ssize_t bytes = call.Time(Next<symbol, ssize_t>(args...), args...);
  if (bytes < 0) {
    from.recorded ? call.Failed(Call::kCopyRead, from) : call.Failed(Call::kCopyWrite, to);
  } else {
    const auto offset = [&](const off_t* end) { return end ? *end - bytes : kAtPosition; };
    call.Copied(from, offset(from_end), to, offset(to_end), bytes);
  }
  return bytes;
}

template <Symbol symbol>
ssize_t SendFile(int to, int from, off_t* offset, size_t size) {
  return Copy<symbol>(from, offset, to, nullptr, to, from, offset, size);
}

template <Symbol symbol>
ssize_t CopyRange(int from, off_t* from_offset, int to, off_t* to_offset, size_t size,
                  unsigned flags) {
  return Copy<symbol>(from, from_offset, to, to_offset, from, from_offset, to, to_offset, size,
                      flags);
}

template <Symbol symbol>
off_t Seek(int fd, off_t offset, int whence) {
  const auto record = [](Interception& call, const Subject& subject, off_t position) {
    position < 0 ? call.Failed(Call::kSeek, subject) : call.Sought(Call::kSeek, subject, position);
  };
  return OnHandle<symbol, off_t>(fd, Darshan::kCounts, record, fd, offset, whence);
}

template <Symbol symbol, Call kind, typename Open>
int Sync(Open open) {
  return OnHandle<symbol, int>(open, Darshan::kCounts, RecordOperation(kind), open);
}

template <Symbol symbol>
void* Map(void* address, size_t size, int protection, int flags, int fd, off_t offset) {
  if ((flags & MAP_ANONYMOUS) != 0) {
    return Next<symbol, void*>(address, size, protection, flags, fd, offset)(
        address, size, protection, flags, fd, offset);
  }
  const bool to_read = std::exchange(this_thread.maps_to_read, false);
  const auto record = [=](Interception& call, const Subject& subject, void* result) {
    result == MAP_FAILED ? call.Failed(Call::kMmap, subject)
                         : call.Mapped(subject, offset, static_cast<int64_t>(size), to_read);
  };
  return OnHandle<symbol, void*>(fd, Darshan::kIgnores, record, address, size, protection, flags,
                                 fd, offset);
}

// Metadata. `Version` is the first parameter of the forms that glibc had until 2.33.

template <Symbol symbol, Call kind, typename... Rest>
int OnDescriptor(int fd, Rest... rest) {
  return OnHandle<symbol, int>(fd, Darshan::kIgnores, RecordOperation(kind), fd, rest...);
}

template <Symbol symbol>
int VersionedFstat(int version, int fd, struct stat* status) {
  return OnHandle<symbol, int>(fd, Darshan::kIgnores, RecordOperation(Call::kStat), version, fd,
                               status);
}

template <Symbol symbol, typename... Version>
int Stat(Version... version, const char* path, struct stat* status) {
  return OnName<symbol, int>(RecordStat({AT_FDCWD, path}, status), version..., path, status);
}

template <Symbol symbol, typename... Version>
int StatAt(Version... version, int directory, const char* path, struct stat* status, int flags) {
  return OnName<symbol, int>(RecordStat({directory, path}, status), version..., directory, path,
                             status, flags);
}

template <Symbol symbol>
int Statx(int directory, const char* path, int flags, unsigned mask, struct statx* status) {
  const auto record = [=](Interception& call, int result) {
    if (result != 0) return call.Named(Call::kStat, {directory, path}, false);
    const int64_t size = (status->stx_mask & STATX_SIZE) != 0 ? status->stx_size : -1;
    const FileFacts facts{status->stx_mode, size, 0};
    call.Named(Call::kStat, {directory, path}, true, &facts);
  };
  return OnName<symbol, int>(record, directory, path, flags, mask, status);
}

template <Symbol symbol, Call kind, const FileFacts* facts, typename... Rest>
int OnPath(const char* path, Rest... rest) {
  return OnName<symbol, int>(RecordNamed(kind, {AT_FDCWD, path}, facts), path, rest...);
}

template <Symbol symbol, Call kind, const FileFacts* facts, typename... Rest>
int OnPathAt(int directory, const char* path, Rest... rest) {
  return OnName<symbol, int>(RecordNamed(kind, {directory, path}, facts), directory, path, rest...);
}

template <Symbol symbol>
int Rename(const char* from, const char* to) {
  return OnName<symbol, int>(RecordNamed(Call::kRename, {AT_FDCWD, from}, kAny, {AT_FDCWD, to}),
                             from, to);
}

template <Symbol symbol, typename... Rest>
int RenameAt(int from_directory, const char* from, int to_directory, const char* to, Rest... rest) {
  return OnName<symbol, int>(
      RecordNamed(Call::kRename, {from_directory, from}, kAny, {to_directory, to}), from_directory,
      from, to_directory, to, rest...);
}

template <Symbol symbol>
DIR* OpenDirectory(const char* path) {
  const auto record = [=](Interception& call, DIR* directory) {
    call.Opened(Call::kOpendir, {AT_FDCWD, path}, HandleOf(directory), O_RDONLY);
  };
  return OnName<symbol, DIR*>(record, path);
}

template <Symbol symbol>
DIR* OpenDirectoryOnDescriptor(int fd) {
  const auto record = [](Interception& call, const Subject& subject, DIR* directory) {
    RecordOperation(Call::kOpendir)(call, subject, directory == nullptr ? -1 : 0);
  };
  return OnHandle<symbol, DIR*>(fd, Darshan::kIgnores, record, fd);
}

template <Symbol symbol>
void* ReadDirectory(DIR* directory) {
  const auto record = [](Interception& call, const Subject& subject, void*) {
    call.Operated(Call::kReaddir, subject);
  };
  return OnHandle<symbol, void*>(directory, Darshan::kIgnores, record, directory);
}

// Streams. `Capacity` is the buffer size that the fortified forms add.

template <Symbol symbol, typename... Reused>
FILE* OpenStream(const char* path, const char* mode, Reused... reused) {
  Interception call;
  (call.Closing(HandleOf(reused)), ...);
  const auto function = Next<symbol, FILE*>(path, mode, reused...);
  // freopen without a path keeps its file, which is adopted when it is next used.
  if (!call.is_open() || path == nullptr) return call.Pass(function, path, mode, reused...);
  FILE* stream = call.Time(function, path, mode, reused...);
  call.Opened(Call::kFopen, {AT_FDCWD, path}, HandleOf(stream), mode[0] == 'a' ? O_APPEND : O_RDWR);
  return stream;
}

template <Symbol symbol>
FILE* OpenStreamOnDescriptor(int fd, const char* mode) {
  const auto record = [=](Interception& call, const Subject& subject, FILE* stream) {
    stream == nullptr ? call.Failed(Call::kFdopen, subject)
                      : call.Converted(Call::kFdopen, subject, {fd, stream});
  };
  return OnHandle<symbol, FILE*>(fd, Darshan::kIgnores, record, fd, mode);
}

template <Symbol symbol>
int Fileno(FILE* stream) {
  const auto record = [](Interception& call, const Subject& subject, int fd) {
    call.Converted(Call::kFileno, subject, {fd});
  };
  return OnHandle<symbol, int>(stream, Darshan::kIgnores, record, stream);
}

template <Symbol symbol, Call kind, typename... Capacity>
size_t Items(void* data, Capacity... capacity, size_t size, size_t count, FILE* stream) {
  const auto bytes = [=](size_t items) { return items > 0 ? int64_t(items * size) : -1; };
  return OnHandle<symbol, size_t>(stream, Darshan::kCounts, RecordStreamTransfer(kind, bytes), data,
                                  capacity..., size, count, stream);
}

template <Symbol symbol, typename... Capacity>
char* GetString(char* text, Capacity... capacity, int size, FILE* stream) {
  const auto bytes = [](char* line) { return line ? int64_t(std::strlen(line)) : -1; };
  return OnHandle<symbol, char*>(stream, Darshan::kCounts,
                                 RecordStreamTransfer(Call::kFgets, bytes), text, capacity..., size,
                                 stream);
}

template <Symbol symbol, typename... Delimiter>
ssize_t GetLine(char** line, size_t* capacity, Delimiter... delimiter, FILE* stream) {
  const auto bytes = [](ssize_t length) { return length; };
  return OnHandle<symbol, ssize_t>(stream, Darshan::kCounts,
                                   RecordStreamTransfer(Call::kFgets, bytes), line, capacity,
                                   delimiter..., stream);
}

template <Symbol symbol>
int PutString(const char* text, FILE* stream) {
  const auto bytes = [=](int result) { return result > 0 ? int64_t(std::strlen(text)) : -1; };
  return OnHandle<symbol, int>(stream, Darshan::kCounts, RecordStreamTransfer(Call::kFputs, bytes),
                               text, stream);
}

template <Symbol symbol, Call kind, typename... Written>
int Character(Written... written, FILE* stream) {
  const auto bytes = [](int character) { return character == EOF ? -1 : 1; };
  return OnHandle<symbol, int>(stream, Darshan::kCounts, RecordStreamTransfer(kind, bytes),
                               written..., stream);
}

template <Symbol symbol, typename... Flag>
int Print(FILE* stream, Flag... flag, const char* format, va_list arguments) {
  const auto bytes = [](int length) { return length > 0 ? length : -1; };
  return OnHandle<symbol, int>(stream, Darshan::kCounts,
                               RecordStreamTransfer(Call::kFprintf, bytes), stream, flag..., format,
                               arguments);
}

template <Symbol symbol>
int Scan(FILE* stream, const char* format, va_list arguments) {
  const auto record = [=](Interception& call, const Subject& subject, int) {
    if (subject.file == nullptr) return;
    const int64_t before = subject.descriptor->positions[Index(Layer::kStdio)].Get();
    const int64_t bytes = ftello(stream) - before;
    if (bytes > 0) call.Transferred(Call::kFscanf, subject, kAtPosition, bytes);
  };
  // Darshan's wrapper scans by the rules of another C standard.
  return OnHandle<symbol, int>(stream, Darshan::kWouldMiscount, record, stream, format, arguments);
}

template <Symbol, auto hook, typename... Flag>
int WithArgumentList(FILE* stream, Flag... flag, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int result = hook(stream, flag..., format, arguments);
  va_end(arguments);
  return result;
}

template <Symbol symbol, typename... Rest>
int SeekStream(FILE* stream, Rest... rest) {
  const auto record = [=](Interception& call, const Subject& subject, int result) {
    result < 0 ? call.Failed(Call::kFseek, subject)
               : call.Sought(Call::kFseek, subject, ftello(stream));
  };
  return OnHandle<symbol, int>(stream, Darshan::kCounts, record, stream, rest...);
}

template <Symbol>
void Rewind(FILE* stream) {
  // The C standard's definition of rewind.
  SeekStream<Symbol::k_fseek>(stream, 0L, SEEK_SET);
  clearerr(stream);
}

// Libraries loaded during a capture. dlopen and dlsym act on behalf of the object that their return
// address lies in, so where that matters the hook must leave by a tail call.

#if defined(__clang__)
#define TF_DARSHAN_TAIL_CALLS
#else
#define TF_DARSHAN_TAIL_CALLS \
  __attribute__((optimize("O2", "optimize-sibling-calls"), no_sanitize("address", "thread")))
#endif

__attribute__((noinline)) bool LoadDependsOnCaller(const char* name, void* caller) {
  if (name == nullptr || std::strchr(name, '/') == nullptr || std::strchr(name, '$') != nullptr) {
    return true;
  }
  Dl_info unused;
  link_map* object = nullptr;
  if (dladdr1(caller, &unused, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) == 0)
    return true;
  // Dependencies are also sought along the caller's RPATH; the program's always applies.
  if (object->l_name[0] == '\0') return false;
  for (const auto* entry = object->l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_RPATH) return true;
  }
  return false;
}

template <Symbol symbol>
TF_DARSHAN_TAIL_CALLS void* LoadLibrary(const char* name, int flags) {
  const auto next = reinterpret_cast<decltype(&dlopen)>(targets[static_cast<size_t>(symbol)].next);
  // The library is then covered by the dlsym that follows.
  if (LoadDependsOnCaller(name, __builtin_return_address(0))) return next(name, flags);
  void* handle = next(name, flags);
  CoverNewLibraries();
  return handle;
}

// The child runs on this thread's stack, so no frame of ours may be left on it.
template <Symbol symbol>
TF_DARSHAN_TAIL_CALLS pid_t ShareMemoryWithChild() {
  this_thread.pid_checked_in = 0;
  return reinterpret_cast<pid_t (*)()>(targets[static_cast<size_t>(symbol)].next)();
}

template <Symbol symbol>
TF_DARSHAN_TAIL_CALLS void* FindSymbol(void* handle, const char* name) {
  CoverNewLibraries();
  return reinterpret_cast<decltype(&dlsym)>(targets[static_cast<size_t>(symbol)].next)(handle,
                                                                                       name);
}

}  // namespace

const std::array<Hook, kSymbolCount>& Hooks() {
#define TF_DARSHAN_HOOK(symbol, hook, ...) \
  Hook{#symbol, reinterpret_cast<void*>(&hook<Symbol::k_##symbol __VA_OPT__(, ) __VA_ARGS__>)},
  static const std::array<Hook, kSymbolCount> hooks = {TF_DARSHAN_LIBC_CALLS(TF_DARSHAN_HOOK)};
#undef TF_DARSHAN_HOOK
  return hooks;
}

}  // namespace tf_darshan
