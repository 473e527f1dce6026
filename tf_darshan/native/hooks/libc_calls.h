// The libc functions that the tracer intercepts: X(symbol, hook, further template arguments).
//
// A hook's template takes the symbol, then usually the Call to record, then the types of those
// parameters that it only passes on. Where a variadic function takes at most one more integer or
// pointer, it is listed with that parameter: the calling convention is the same.
#pragma once

// clang-format off
#define TF_DARSHAN_LIBC_CALLS(X)                                                  \
  X(open, Open, mode_t)                                                           \
  X(open64, Open, mode_t)                                                         \
  X(__open_2, Open)                                                               \
  X(__open64_2, Open)                                                             \
  X(openat, OpenAt, mode_t)                                                       \
  X(openat64, OpenAt, mode_t)                                                     \
  X(__openat_2, OpenAt)                                                           \
  X(__openat64_2, OpenAt)                                                         \
  X(creat, Create, mode_t)                                                        \
  X(creat64, Create, mode_t)                                                      \
  X(mkstemp, Create)                                                              \
  X(mkstemp64, Create)                                                            \
  X(mkostemp, Create, int)                                                        \
  X(mkostemp64, Create, int)                                                      \
  X(mkstemps, Create, int)                                                        \
  X(mkstemps64, Create, int)                                                      \
  X(mkostemps, Create, int, int)                                                  \
  X(mkostemps64, Create, int, int)                                                \
  X(close, Close, Call::kClose, int)                                              \
  X(close_range, CloseRange)                                                      \
  X(closefrom, CloseFrom)                                                         \
  X(dup, Duplicate)                                                               \
  X(dup2, Duplicate, int)                                                         \
  X(dup3, Duplicate, int, int)                                                    \
  X(fcntl, Fcntl)                                                                 \
  X(fcntl64, Fcntl)                                                               \
  X(socket, MakeOther, int, int, int)                                             \
  X(accept, MakeOther, int, void*, void*)                                         \
  X(accept4, MakeOther, int, void*, void*, int)                                   \
  X(eventfd, MakeOther, unsigned, int)                                            \
  X(pipe, MakePipe)                                                               \
  X(pipe2, MakePipe, int)                                                         \
  X(socketpair, MakeSocketPair)                                                   \
                                                                                  \
  X(read, Transfer, Call::kRead)                                                  \
  X(__read_chk, Transfer, Call::kRead, size_t)                                    \
  X(readv, Transfer, Call::kReadv)                                                \
  X(pread, TransferAt, Call::kPread)                                              \
  X(pread64, TransferAt, Call::kPread)                                            \
  X(__pread_chk, TransferAt, Call::kPread, size_t)                                \
  X(__pread64_chk, TransferAt, Call::kPread, size_t)                              \
  X(preadv, TransferAt, Call::kPreadv)                                            \
  X(preadv64, TransferAt, Call::kPreadv)                                          \
  X(preadv2, TransferAt, Call::kPreadv, int)                                      \
  X(preadv64v2, TransferAt, Call::kPreadv, int)                                   \
  X(write, Transfer, Call::kWrite)                                                \
  X(writev, Transfer, Call::kWritev)                                              \
  X(pwrite, TransferAt, Call::kPwrite)                                            \
  X(pwrite64, TransferAt, Call::kPwrite)                                          \
  X(pwritev, TransferAt, Call::kPwritev)                                          \
  X(pwritev64, TransferAt, Call::kPwritev)                                        \
  X(pwritev2, TransferAt, Call::kPwritev, int)                                    \
  X(pwritev64v2, TransferAt, Call::kPwritev, int)                                 \
  X(sendfile, SendFile)                                                           \
  X(sendfile64, SendFile)                                                         \
  X(copy_file_range, CopyRange)                                                   \
  X(splice, CopyRange)                                                            \
  X(lseek, Seek)                                                                  \
  X(lseek64, Seek)                                                                \
  X(fsync, Sync, Call::kFsync, int)                                               \
  X(fdatasync, Sync, Call::kFdatasync, int)                                       \
  X(ftruncate, OnDescriptor, Call::kTruncate, off_t)                              \
  X(ftruncate64, OnDescriptor, Call::kTruncate, off_t)                            \
  X(mmap, Map)                                                                    \
  X(mmap64, Map)                                                                  \
                                                                                  \
  X(stat, Stat)                                                                   \
  X(stat64, Stat)                                                                 \
  X(lstat, Stat)                                                                  \
  X(lstat64, Stat)                                                                \
  X(__xstat, Stat, int)                                                           \
  X(__xstat64, Stat, int)                                                         \
  X(__lxstat, Stat, int)                                                          \
  X(__lxstat64, Stat, int)                                                        \
  X(fstat, OnDescriptor, Call::kStat, struct stat*)                               \
  X(fstat64, OnDescriptor, Call::kStat, struct stat*)                             \
  X(__fxstat, VersionedFstat)                                                     \
  X(__fxstat64, VersionedFstat)                                                   \
  X(fstatat, StatAt)                                                              \
  X(fstatat64, StatAt)                                                            \
  X(__fxstatat, StatAt, int)                                                      \
  X(__fxstatat64, StatAt, int)                                                    \
  X(statx, Statx)                                                                 \
  X(access, OnPath, Call::kAccess, kAny, int)                                     \
  X(faccessat, OnPathAt, Call::kAccess, kAny, int, int)                           \
  X(truncate, OnPath, Call::kTruncate, kAny, off_t)                               \
  X(truncate64, OnPath, Call::kTruncate, kAny, off_t)                             \
  X(unlink, OnPath, Call::kUnlink, kAny)                                          \
  X(unlinkat, OnPathAt, Call::kUnlink, kAny, int)                                 \
  X(remove, OnPath, Call::kUnlink, kAny)                                          \
  X(rmdir, OnPath, Call::kUnlink, kDirectory)                                     \
  X(mkdir, OnPath, Call::kMkdir, kDirectory, mode_t)                              \
  X(mkdirat, OnPathAt, Call::kMkdir, kDirectory, mode_t)                          \
  X(rename, Rename)                                                               \
  X(renameat, RenameAt)                                                           \
  X(renameat2, RenameAt, unsigned)                                                \
  X(opendir, OpenDirectory)                                                       \
  X(fdopendir, OpenDirectoryOnDescriptor)                                         \
  X(readdir, ReadDirectory)                                                       \
  X(readdir64, ReadDirectory)                                                     \
  X(closedir, Close, Call::kClosedir, DIR*)                                       \
                                                                                  \
  X(fopen, OpenStream)                                                            \
  X(fopen64, OpenStream)                                                          \
  X(freopen, OpenStream, FILE*)                                                   \
  X(freopen64, OpenStream, FILE*)                                                 \
  X(fdopen, OpenStreamOnDescriptor)                                               \
  X(fileno, Fileno)                                                               \
  X(fclose, Close, Call::kFclose, FILE*)                                          \
  X(pclose, Close, Call::kFclose, FILE*)                                          \
  X(fread, Items, Call::kFread)                                                   \
  X(fread_unlocked, Items, Call::kFread)                                          \
  X(__fread_chk, Items, Call::kFread, size_t)                                     \
  X(__fread_unlocked_chk, Items, Call::kFread, size_t)                            \
  X(fwrite, Items, Call::kFwrite)                                                 \
  X(fwrite_unlocked, Items, Call::kFwrite)                                        \
  X(fgets, GetString)                                                             \
  X(fgets_unlocked, GetString)                                                    \
  X(__fgets_chk, GetString, size_t)                                               \
  X(__fgets_unlocked_chk, GetString, size_t)                                      \
  X(getline, GetLine)                                                             \
  X(getdelim, GetLine, int)                                                       \
  X(__getdelim, GetLine, int)                                                     \
  X(fputs, PutString)                                                             \
  X(fputs_unlocked, PutString)                                                    \
  X(fgetc, Character, Call::kFgetc)                                               \
  X(getc, Character, Call::kFgetc)                                                \
  X(_IO_getc, Character, Call::kFgetc)                                            \
  X(fputc, Character, Call::kFputc, int)                                          \
  X(putc, Character, Call::kFputc, int)                                           \
  X(_IO_putc, Character, Call::kFputc, int)                                       \
  X(vfprintf, Print)                                                              \
  X(__vfprintf_chk, Print, int)                                                   \
  X(fprintf, WithArgumentList, &Print<Symbol::k_vfprintf>)                        \
  X(__fprintf_chk, WithArgumentList, &Print<Symbol::k___vfprintf_chk, int>, int)  \
  X(vfscanf, Scan)                                                                \
  X(__isoc99_vfscanf, Scan)                                                       \
  X(__isoc23_vfscanf, Scan)                                                       \
  X(fscanf, WithArgumentList, &Scan<Symbol::k_vfscanf>)                           \
  X(__isoc99_fscanf, WithArgumentList, &Scan<Symbol::k___isoc99_vfscanf>)         \
  X(__isoc23_fscanf, WithArgumentList, &Scan<Symbol::k___isoc23_vfscanf>)         \
  X(fseek, SeekStream, long, int)                                                 \
  X(fseeko, SeekStream, off_t, int)                                               \
  X(fseeko64, SeekStream, off_t, int)                                             \
  X(fsetpos, SeekStream, const fpos_t*)                                           \
  X(fsetpos64, SeekStream, const fpos_t*)                                         \
  X(rewind, Rewind)                                                               \
  X(fflush, Sync, Call::kFflush, FILE*)                                           \
  X(fflush_unlocked, Sync, Call::kFflush, FILE*)                                  \
                                                                                  \
  X(vfork, ShareMemoryWithChild)                                                  \
  X(dlopen, LoadLibrary)                                                          \
  X(dlsym, FindSymbol)
// clang-format on
