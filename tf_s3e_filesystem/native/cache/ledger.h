// The one file through which the processes that share a cache cooperate.

#ifndef TF_S3E_FILESYSTEM_NATIVE_CACHE_LEDGER_H_
#define TF_S3E_FILESYSTEM_NATIVE_CACHE_LEDGER_H_

#include <cstdint>
#include <optional>

#include "tf_s3e_filesystem/native/base/descriptor.h"

namespace s3e {

// Holds the space in use, and when entries that found no room were asked for.
// Both are estimates that a sweep corrects, so damage to the file costs hits at
// worst. One thread of a process at a time may use it.
class Ledger {
 public:
  // Excludes other processes. The kernel frees the lock of a killed one; that
  // of a stopped one is given up on after a second.
  class Lock {
   public:
    explicit Lock(const Ledger& ledger);
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock();

    bool held() const { return held_; }

   private:
    int descriptor_;
    bool held_ = false;
  };

  struct Balance {
    uint64_t used = 0;
    // All that was ever added to `used`. It tells a sweep what it may have missed.
    uint64_t charged = 0;
  };

  Ledger(Descriptor file, uint64_t cache_limit);

  // The most that the file itself takes.
  uint64_t max_file_size() const;

  // The rest need a Lock.

  // Unset if the file is new or damaged.
  std::optional<Balance> Read() const;
  bool Write(Balance balance) const;

  // Notes a miss of the entry. Returns the time of its last miss but one, or 0.
  int64_t NoteMiss(uint64_t entry_hash, int64_t now_ns) const;

 private:
  Descriptor file_;
  uint64_t miss_slots_;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_CACHE_LEDGER_H_
