// The memory that all blocks of a process share.

#ifndef TF_S3E_FILESYSTEM_NATIVE_PREFETCH_MEMORY_MEMORY_BUDGET_H_
#define TF_S3E_FILESYSTEM_NATIVE_PREFETCH_MEMORY_MEMORY_BUDGET_H_

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>

namespace s3e {

class MemoryBudget;

// A claim on the budget and, after Allocate, the memory behind it.
class Buffer {
 public:
  Buffer(Buffer&& other) noexcept;
  Buffer& operator=(Buffer&&) = delete;
  ~Buffer();

  // Once only. Gives back the part of the claim beyond `size`. False if the
  // system is out of memory.
  bool Allocate(uint64_t size);

  char* data() const { return data_; }

 private:
  friend class MemoryBudget;
  Buffer(MemoryBudget* budget, uint64_t bytes) : budget_(budget), bytes_(bytes) {}

  MemoryBudget* budget_;
  uint64_t bytes_;
  char* data_ = nullptr;
};

// Each need may fill more of the budget than the one before it, so guesses never
// crowd out bytes that a reader waits for.
enum class Need : std::uint8_t { kHint, kReadAhead, kRead };

// Thread-safe. Must outlive its buffers.
class MemoryBudget {
 public:
  MemoryBudget() = default;
  MemoryBudget(const MemoryBudget&) = delete;
  MemoryBudget& operator=(const MemoryBudget&) = delete;
  ~MemoryBudget() { TrimPool(0); }

  void set_limit(uint64_t bytes) { limit_ = bytes; }
  uint64_t limit() const { return limit_; }
  uint64_t used() const { return used_; }
  uint64_t peak() const { return peak_; }

  // The use beyond which `need` is refused.
  uint64_t Ceiling(Need need) const;

  std::optional<Buffer> TryClaim(uint64_t bytes, Need need);
  // Never refused: the small claim that lets every reader advance. The last
  // sixteenth of the budget is kept for these.
  Buffer Claim(uint64_t bytes);

  // For memory that somebody else allocates: as read-ahead, unless it is `needed`.
  bool Reserve(uint64_t bytes, bool needed);
  void Release(uint64_t bytes);

  // Returns pooled memory to the system if nobody took any since the last call.
  void ReleaseIdleMemory();

 private:
  friend class Buffer;

  void NotePeak(uint64_t used);
  char* Take(uint64_t bytes);
  void Give(char* data, uint64_t bytes);
  void TrimPool(uint64_t keep_bytes);

  std::atomic<uint64_t> limit_{0};
  std::atomic<uint64_t> used_{0};
  std::atomic<uint64_t> peak_{0};
  std::atomic<uint64_t> reserved_{0};
  std::atomic<bool> taken_lately_{false};

  // Faulting in fresh pages costs more than filling them, so mappings are used
  // again. They count against the limit while they wait.
  std::mutex pool_mutex_;
  std::multimap<uint64_t, char*> pool_;
  uint64_t pooled_bytes_ = 0;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_PREFETCH_MEMORY_MEMORY_BUDGET_H_
