// A range of an object in memory, and its hand-over to readers.

#ifndef TF_S3E_FILESYSTEM_NATIVE_PREFETCH_MEMORY_BLOCK_H_
#define TF_S3E_FILESYSTEM_NATIVE_PREFETCH_MEMORY_BLOCK_H_

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
#include <utility>

#include "tf_s3e_filesystem/native/base/status.h"
#include "tf_s3e_filesystem/native/prefetch/memory/memory_budget.h"

namespace s3e {

// One producer at a time fills it from the front. Bytes below filled() never
// change, so readers copy them with no lock, while the rest is still arriving.
class Block {
 public:
  Block(uint64_t offset, uint64_t length, Buffer buffer)
      : offset_(offset), size_(length), buffer_(std::move(buffer)) {}
  // In memory that somebody else owns.
  Block(uint64_t offset, uint64_t length, char* data)
      : offset_(offset), size_(length), data_(data) {}

  uint64_t offset() const { return offset_; }
  // The length asked for and, once begun, the part of it inside the object.
  uint64_t size() const { return size_; }
  uint64_t filled() const { return filled_; }
  char* data() const { return data_; }

  bool complete() const { return Holds(UINT64_MAX); }
  bool failed() const { return failed_; }
  // Valid once failed.
  const Status& failure() const { return failure_; }
  // Whether it has begun and has its first `bytes`, or all that it will have.
  bool Holds(uint64_t bytes) const;

  // Waits until Holds(bytes) or failed(), and says whether that came in time.
  bool Wait(uint64_t bytes, std::chrono::milliseconds timeout);

  // Cuts the block to the object and gets its memory. Repeats do nothing.
  Status Begin(uint64_t object_size);
  // Hands over the bytes written to data() so far.
  void Publish(uint64_t filled);
  // Once only.
  void Fail(Status failure);

 private:
  void WakeReaders();

  const uint64_t offset_;
  std::atomic<uint64_t> size_;
  std::optional<Buffer> buffer_;
  char* data_ = nullptr;
  Status failure_;
  std::atomic<bool> begun_{false};
  std::atomic<bool> failed_{false};
  std::atomic<uint64_t> filled_{0};

  // The least that a sleeping reader needs, so that each packet does not wake it.
  std::atomic<uint64_t> wake_at_{UINT64_MAX};
  std::mutex mutex_;
  std::condition_variable changed_;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_PREFETCH_MEMORY_BLOCK_H_
