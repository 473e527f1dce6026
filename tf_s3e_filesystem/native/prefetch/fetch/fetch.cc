#include "tf_s3e_filesystem/native/prefetch/fetch/fetch.h"

#include <utility>

#include "tf_s3e_filesystem/native/base/per_process.h"
#include "tf_s3e_filesystem/native/base/task_queue.h"

namespace s3e {
namespace {

RequestGate& Gate() { return PerProcess<RequestGate>(); }

}  // namespace

Fetch::Fetch(std::shared_ptr<RemoteObject> object, std::shared_ptr<CacheTier> cache,
             std::shared_ptr<RequestGate::Lane> lane, std::shared_ptr<Block> block)
    : object_(std::move(object)),
      cache_(std::move(cache)),
      version_ticket_(lane),
      bytes_ticket_(std::move(lane)),
      block_(std::move(block)) {}

void Fetch::Start() {
  const auto block = this->block();
  if (!block) return;
  if (block->size() == 0) return RequestVersion();
  if (!cache_) return RequestRest(block);
  TaskQueue::Disk().Post([self = shared_from_this()] { self->TryCache(); });
}

void Fetch::Hurry() {
  Gate().Hurry(&version_ticket_);
  Gate().Hurry(&bytes_ticket_);
}

void Fetch::Hedge() {
  std::unique_lock lock(mutex_);
  const auto download = download_;
  lock.unlock();
  if (download) download->Hedge();
}

void Fetch::Cancel() {
  std::unique_lock lock(mutex_);
  // One that has ended leaves the gate by itself.
  if (!std::exchange(block_, nullptr)) return;
  const auto download = std::move(download_);
  lock.unlock();
  if (download) download->Cancel();
  Gate().Leave(&version_ticket_);
  Gate().Leave(&bytes_ticket_);
}

std::shared_ptr<Block> Fetch::block() {
  const std::lock_guard lock(mutex_);
  return block_;
}

void Fetch::TryCache() {
  const auto block = this->block();
  if (!block) return;
  const ObjectVersion* version = object_->version();
  if (version == nullptr) {
    return cache_->MayHold(*block) ? RequestVersion() : RequestRest(block);
  }
  if (const Status status = block->Begin(version->size); !status.ok()) {
    return End(status);
  }
  if (!cache_->Load(block.get())) return RequestRest(block);
  from_cache_ = true;
  End({});
}

void Fetch::Request(std::shared_ptr<Block> block, Download::Done done) {
  RequestGate::Ticket* ticket = block ? &bytes_ticket_ : &version_ticket_;
  const auto download = std::make_shared<Download>(object_, std::move(block), std::move(done));
  {
    const std::lock_guard lock(mutex_);
    if (!block_) return;
    download_ = download;
  }
  Gate().Enter(ticket, [download] { download->Start(); });
}

void Fetch::RequestVersion() {
  Request(nullptr, [self = shared_from_this(), this](const Status& status) {
    Gate().Leave(&version_ticket_);
    const auto block = this->block();
    if (!block) return;
    if (!status.ok()) return End(status);
    if (block->size() == 0) return End(block->Begin(0));
    TaskQueue::Disk().Post([self] { self->TryCache(); });
  });
}

void Fetch::RequestRest(const std::shared_ptr<Block>& block) {
  Request(block,
          [self = shared_from_this(), this, block, cached = block->filled()](const Status& status) {
            // Before the reader has the last bytes, after which its process may exit.
            if (status.ok() && cache_ && block->size() > 0) cache_->Store(block, cached);
            End(status);
          });
}

void Fetch::End(const Status& status) {
  {
    std::unique_lock lock(mutex_);
    const auto block = std::move(block_);
    const auto download = std::move(download_);
    lock.unlock();
    if (!block) return;
    if (status.ok()) {
      block->Publish(block->size());
    } else {
      block->Fail(status);
    }
  }
  Gate().Leave(&bytes_ticket_);
  if (on_end_) std::exchange(on_end_, nullptr)(status);
}

}  // namespace s3e
