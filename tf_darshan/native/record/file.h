// The counters of one file, with Darshan's definitions. Any thread may update them.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

#include "tf_darshan/native/record/calls.h"
#include "tf_darshan/native/record/counter.h"

namespace tf_darshan {

inline constexpr std::array<int64_t, 9> kSizeBinEdges = {
    100, 1 << 10, 10 << 10, 100 << 10, 1 << 20, 4 << 20, 10 << 20, 100 << 20, 1 << 30};
inline constexpr size_t kSizeBins = kSizeBinEdges.size() + 1;

// Reads, or writes. Two counts are derived, since atomic additions are most of what a call costs.
struct Transfers {
  int64_t Count() const {
    int64_t count = unbinned.Get();
    for (const Counter& bin : sizes) count += bin.Get();
    return count;
  }
  int64_t Sequential() const { return skipping.Get() + consecutive.Get(); }

  Counter unbinned;  // For Darshan's STDIO record, which has a count but no bins.
  Counter bytes;
  Counter skipping;  // Sequential, but not consecutive.
  Counter consecutive;
  Counter time;
  Counter longest;
  Counter longest_bytes;
  Counter last_byte;  // Of the previous transfer; 0 after an open or a close.
  Counter max_byte;
  Period period;
  Counter empty;
  std::array<Counter, kSizeBins> sizes;
};

// Counters that most files never need, and so are allocated apart.
enum class Rare : uint8_t {
  kDups,
  kFilenos,
  kFdopens,
  kSeeks,
  kFsyncs,
  kFdatasyncs,
  kFlushes,
  kMmaps,
  kBytesMapped,
  kListings,
  kRenames,
  kRenameTargets,
  kUnlinks,
  kSwitches,
  kRequests,
  kRetries,
  kRequestTime,
  kBytesFetched,
  kBytesUploaded,
  kBytesWasted,
  kStalls,
  kStallTime,
  kCacheHits,
  kCacheBytes,
  kDecodes,
  kBytesDecoded,
  kDecodeTime,
  // What to add to Darshan's own counts: adopting a descriptor shows it an open and a seek that
  // never were, and it is shown only the first fileno of a stream.
  kOpensCorrection,
  kSeeksCorrection,
  kFilenosCorrection,
  kCount,
};
using RareCounters = std::array<Counter, Index(Rare::kCount)>;

struct LayerCounters {
  Counter opens;
  Counter closes;
  Counter stats;
  Counter meta_time;
  Counter off_block;   // Transfers that did not begin at a multiple of the file's block size.
  Counter off_memory;  // Those whose buffer was not at a multiple of 8.
  Period opened;
  Period closed;
  // Darshan keeps one position for all descriptors of a file, moves it on pread too, and judges
  // `sequential` by it. Events carry the true offset instead.
  Counter cursor;
  std::array<std::atomic<Transfers*>, 2> transfers;  // By Category.
  std::atomic<RareCounters*> rare;
  std::atomic<uint8_t> last_direction;  // 1 + Category; 0 before the first transfer.
  std::atomic<bool> bypassed_darshan;   // Darshan missed a call, so its record is incomplete.
  bool from_darshan;

  int64_t Get(Rare counter) const {
    const RareCounters* counters = rare.load(std::memory_order_acquire);
    return counters == nullptr ? 0 : (*counters)[Index(counter)].Get();
  }
};

enum class FileKind : uint8_t { kFile, kDirectory, kObject };
inline constexpr std::array kFileKindNames = {"file", "directory", "object"};

// Followed in memory by its path and a zero byte.
struct File {
  File* next;  // In the list of all files.
  File* next_in_bucket;
  uint32_t hash;
  uint32_t id;
  Counter size;    // -1 if unknown.
  Counter device;  // st_dev, or 0.
  std::atomic<uint64_t> darshan_id;
  std::array<std::atomic<LayerCounters*>, kFileLayers> layers;
  std::atomic<uint32_t> block_size;  // st_blksize, or 0.
  uint16_t path_length;
  std::atomic<FileKind> kind;

  std::string_view path() const { return {reinterpret_cast<const char*>(this + 1), path_length}; }
  LayerCounters* counters(Layer layer) const {
    return layers[Index(layer)].load(std::memory_order_acquire);
  }
};

}  // namespace tf_darshan
