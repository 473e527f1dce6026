#include "tf_s3e_filesystem/native/prefetch/fetch/delivery.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "tf_s3e_filesystem/native/base/cancellation.h"
#include "tf_s3e_filesystem/native/base/per_process.h"
#include "tf_s3e_filesystem/native/base/task_queue.h"
#include "tf_s3e_filesystem/native/prefetch/memory/budget_shares.h"

namespace s3e {

Delivery::Delivery(std::shared_ptr<RemoteObject> object, std::shared_ptr<CacheTier> cache,
                   uint64_t object_size, ByteRange range, char* out, Done done)
    : object_(std::move(object)),
      cache_(std::move(cache)),
      object_size_(object_size),
      range_(range),
      out_(out),
      done_(std::move(done)) {}

void Delivery::Start() {
  if (!cache_) return Request(std::make_shared<Block>(range_.offset, range_.length, out_));
  TaskQueue::Disk().Post([self = shared_from_this()] { self->LoadFromCache(); });
}

void Delivery::Cancel() {
  std::unique_lock lock(mutex_);
  cancelled_ = true;
  // A load is writing to `out`, and ends the delivery itself.
  if (state_ == State::kIdle) End(Cancelled(), std::move(lock));
}

void Delivery::LoadFromCache() {
  std::unique_lock lock(mutex_);
  if (state_ == State::kEnded) return;
  state_ = State::kLoading;
  lock.unlock();
  const ByteRange missing = cache_->LoadPieces(range_, out_);
  lock.lock();
  state_ = State::kIdle;
  if (cancelled_) return End(Cancelled(), std::move(lock));
  if (missing.length == 0) return End({}, std::move(lock));
  lock.unlock();
  PerProcess<BudgetShares>().WatchPool();
  Request(std::make_shared<Block>(missing.offset, missing.length,
                                  PerProcess<MemoryBudget>().Claim(missing.length)));
}

void Delivery::Request(const std::shared_ptr<Block>& block) {
  const auto fetch =
      std::make_shared<Fetch>(object_, nullptr, std::make_shared<RequestGate::Lane>(), block);
  fetch->OnEnd(
      [self = shared_from_this(), block](const Status& status) { self->OnFetched(block, status); });
  {
    const std::lock_guard lock(mutex_);
    if (state_ == State::kEnded) return;
    fetch_ = fetch;
  }
  WatchForCrawl(block);
  fetch->Start();
}

// No reader waits here who could ask for a hedge.
void Delivery::WatchForCrawl(const std::shared_ptr<Block>& block) {
  TaskQueue::Timers().PostAfter(
      HedgeInterval(object_->options()),
      [weak = weak_from_this(), weak_block = std::weak_ptr(block), before = block->filled()] {
        const auto self = weak.lock();
        const auto block = weak_block.lock();
        if (!self || !block) return;
        std::unique_lock lock(self->mutex_);
        const auto fetch = self->fetch_;
        lock.unlock();
        if (!fetch) return;
        if (block->filled() - before < kHealthyProgress) fetch->Hedge();
        self->WatchForCrawl(block);
      });
}

void Delivery::OnFetched(const std::shared_ptr<Block>& block, Status status) {
  const ObjectVersion* version = object_->version();
  if (status.ok() && (version == nullptr || version->size != object_size_)) {
    status = RemoteObject::Replaced();
  }
  const bool staged = status.ok() && cache_;
  if (staged) cache_->Store(block, 0);
  std::unique_lock lock(mutex_);
  if (state_ == State::kEnded) return;
  if (staged) {
    const uint64_t from = std::max(range_.offset, block->offset());
    const uint64_t to = std::min(range_.offset + range_.length, block->offset() + block->size());
    std::memcpy(out_ + (from - range_.offset), block->data() + (from - block->offset()), to - from);
  }
  End(status, std::move(lock));
}

void Delivery::End(const Status& status, std::unique_lock<std::mutex> lock) {
  const auto self = shared_from_this();
  state_ = State::kEnded;
  auto fetch = std::move(fetch_);
  lock.unlock();
  // Once this returns, the network writes no more.
  if (fetch) std::exchange(fetch, nullptr)->Cancel();
  done_(status);
}

}  // namespace s3e
