// Keeps the cache's folder within its limit, and decides what stays.
//
// Training reads its data in cycles. Under LRU, data larger than the cache then
// never hits: each entry leaves just before its turn. So a full cache keeps what
// it has, and a newcomer displaces the least recently used entry only if that
// lay idle through the newcomer's last three misses, which span a whole epoch in
// any order, or for a day.

#ifndef TF_S3E_FILESYSTEM_NATIVE_CACHE_CACHE_SPACE_H_
#define TF_S3E_FILESYSTEM_NATIVE_CACHE_CACHE_SPACE_H_

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tf_s3e_filesystem/native/cache/ledger.h"

namespace s3e {

// For one thread at a time.
class CacheSpace {
 public:
  static constexpr const char* kLedgerName = "ledger";
  // Starts the name of an entry that is still being written.
  static constexpr char kUnfinishedMark = '~';

  // `folder` must stay open.
  CacheSpace(int folder, Descriptor ledger_file, uint64_t limit);

  // What a file of this size takes on disk.
  static uint64_t Cost(uint64_t file_size);
  // Marks an entry as used now. Its modification time is its recency.
  static void Touch(const Descriptor& entry);

  // Charges `cost` if the entry is admitted. It is charged before it is
  // written, so a killed process leaves the count too high and never too low.
  // Without the entry's hash, a refusal does not count as one of its misses.
  bool Admit(std::optional<uint64_t> entry_hash, uint64_t cost);
  void Refund(uint64_t cost);

 private:
  struct Victim {
    int64_t used_ns;
    std::string name;
  };

  bool NeedsSweep(uint64_t cost) const;
  void Sweep();
  // Evicts entries last used before the given time until `*used` <= `target`.
  void Evict(int64_t idle_since_ns, uint64_t target, uint64_t* used);

  const int folder_;
  const Ledger ledger_;
  const uint64_t capacity_;

  // The oldest entries at the last sweep, the oldest last.
  std::vector<Victim> victims_;
  std::chrono::steady_clock::time_point may_sweep_at_;
  std::chrono::steady_clock::time_point should_sweep_at_;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_CACHE_CACHE_SPACE_H_
