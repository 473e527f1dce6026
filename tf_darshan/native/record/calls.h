// The kinds of call that a capture tells apart.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace tf_darshan {

// The first four keep counters for each file.
enum class Layer : uint8_t { kPosix, kStdio, kS3, kMapped, kS3Request, kS3Detail, kArrow, kCache };
inline constexpr std::array kLayerNames = {"posix",      "stdio",     "s3",    "mapped",
                                           "s3_request", "s3_detail", "arrow", "cache"};
inline constexpr size_t kFileLayers = 4;

enum class Category : uint8_t { kRead, kWrite, kMeta };
inline constexpr std::array kCategoryNames = {"read", "write", "meta"};

// X(enumerator, name, layer, category)
#define TF_DARSHAN_CALLS(X)                        \
  X(kOpen, "open", kPosix, kMeta)                  \
  X(kClose, "close", kPosix, kMeta)                \
  X(kDup, "dup", kPosix, kMeta)                    \
  X(kFileno, "fileno", kPosix, kMeta)              \
  X(kRead, "read", kPosix, kRead)                  \
  X(kPread, "pread", kPosix, kRead)                \
  X(kReadv, "readv", kPosix, kRead)                \
  X(kPreadv, "preadv", kPosix, kRead)              \
  X(kCopyRead, "copy from", kPosix, kRead)         \
  X(kWrite, "write", kPosix, kWrite)               \
  X(kPwrite, "pwrite", kPosix, kWrite)             \
  X(kWritev, "writev", kPosix, kWrite)             \
  X(kPwritev, "pwritev", kPosix, kWrite)           \
  X(kCopyWrite, "copy to", kPosix, kWrite)         \
  X(kSeek, "lseek", kPosix, kMeta)                 \
  X(kStat, "stat", kPosix, kMeta)                  \
  X(kAccess, "access", kPosix, kMeta)              \
  X(kFsync, "fsync", kPosix, kMeta)                \
  X(kFdatasync, "fdatasync", kPosix, kMeta)        \
  X(kTruncate, "truncate", kPosix, kMeta)          \
  X(kMmap, "mmap", kPosix, kMeta)                  \
  X(kOpendir, "opendir", kPosix, kMeta)            \
  X(kReaddir, "readdir", kPosix, kMeta)            \
  X(kClosedir, "closedir", kPosix, kMeta)          \
  X(kMkdir, "mkdir", kPosix, kMeta)                \
  X(kRename, "rename", kPosix, kMeta)              \
  X(kUnlink, "unlink", kPosix, kMeta)              \
  X(kFopen, "fopen", kStdio, kMeta)                \
  X(kFdopen, "fdopen", kStdio, kMeta)              \
  X(kFclose, "fclose", kStdio, kMeta)              \
  X(kFread, "fread", kStdio, kRead)                \
  X(kFgets, "fgets", kStdio, kRead)                \
  X(kFgetc, "fgetc", kStdio, kRead)                \
  X(kFscanf, "fscanf", kStdio, kRead)              \
  X(kFwrite, "fwrite", kStdio, kWrite)             \
  X(kFputs, "fputs", kStdio, kWrite)               \
  X(kFputc, "fputc", kStdio, kWrite)               \
  X(kFprintf, "fprintf", kStdio, kWrite)           \
  X(kFseek, "fseek", kStdio, kMeta)                \
  X(kFflush, "fflush", kStdio, kMeta)              \
  X(kS3Read, "s3 read", kS3, kRead)                \
  X(kS3Write, "s3 write", kS3, kWrite)             \
  X(kS3Lookup, "s3 lookup", kS3, kMeta)            \
  X(kS3Get, "s3 GET", kS3Request, kRead)           \
  X(kS3Put, "s3 PUT", kS3Request, kWrite)          \
  X(kS3Meta, "s3 metadata", kS3Request, kMeta)     \
  X(kS3Retry, "s3 retry", kS3Detail, kMeta)        \
  X(kS3Stall, "s3 stall", kS3Detail, kMeta)        \
  X(kS3CacheHit, "s3 cache hit", kS3Detail, kMeta) \
  X(kS3Waste, "s3 waste", kS3Detail, kMeta)        \
  X(kMappedRead, "mapped read", kMapped, kRead)    \
  X(kDecode, "arrow decode", kArrow, kRead)        \
  X(kArrowSkip, "arrow skip", kArrow, kMeta)       \
  X(kCacheRead, "cache read", kCache, kRead)       \
  X(kCacheWrite, "cache write", kCache, kWrite)    \
  X(kCacheMeta, "cache metadata", kCache, kMeta)

enum class Call : uint8_t {
#define TF_DARSHAN_ENUMERATOR(enumerator, ...) enumerator,
  TF_DARSHAN_CALLS(TF_DARSHAN_ENUMERATOR)
#undef TF_DARSHAN_ENUMERATOR
};

struct CallInfo {
  const char* name;
  Layer layer;
  Category category;
};

inline constexpr std::array kCalls = {
#define TF_DARSHAN_INFO(enumerator, name, layer, category) \
  CallInfo{name, Layer::layer, Category::category},
    TF_DARSHAN_CALLS(TF_DARSHAN_INFO)
#undef TF_DARSHAN_INFO
};

template <typename Enum>
constexpr size_t Index(Enum value) {
  return static_cast<size_t>(value);
}

constexpr const CallInfo& Info(Call call) { return kCalls[Index(call)]; }

// Whether a thread of the job waits for storage during this layer's calls.
constexpr bool IsWaiting(Layer layer) { return Index(layer) < kFileLayers; }

}  // namespace tf_darshan
