#include "tf_s3e_filesystem/native/prefetch/memory/block.h"

#include <algorithm>
#include <string>

namespace s3e {

bool Block::Holds(uint64_t bytes) const { return begun_ && filled_ >= std::min(bytes, size()); }

bool Block::Wait(uint64_t bytes, std::chrono::milliseconds timeout) {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, timeout, [&] {
    wake_at_ = std::min(wake_at_.load(), bytes);
    return Holds(bytes) || failed_;
  });
}

Status Block::Begin(uint64_t object_size) {
  if (begun_) return {};
  size_ = std::min(size(), object_size - std::min(object_size, offset_));
  if (buffer_ && !buffer_->Allocate(size_)) {
    return {Code::kResourceExhausted,
            "no memory for a block of " + std::to_string(size()) + " bytes; lower memory_limit"};
  }
  if (buffer_) data_ = buffer_->data();
  begun_ = true;
  Publish(0);
  return {};
}

void Block::Publish(uint64_t filled) {
  filled_ = filled;
  if (filled >= wake_at_ || filled == size_) WakeReaders();
}

void Block::Fail(Status failure) {
  failure_ = std::move(failure);
  failed_ = true;
  WakeReaders();
}

void Block::WakeReaders() {
  {
    const std::lock_guard lock(mutex_);
    wake_at_ = UINT64_MAX;
  }
  changed_.notify_all();
}

}  // namespace s3e
