#include "tf_s3e_filesystem/native/prefetch/fetch/download.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>

namespace s3e {
namespace {

using tf_ingest::EventKind;

// An attempt that brought less counts as a failure. So a connection that
// keeps breaking gets through, but a server that only dribbles ends in an error.
constexpr uint64_t kFruitfulBytes = 16 * kKiB;
// An attempt that falls this far behind its rival has lost.
constexpr uint64_t kWinningLead = 256 * kKiB;
// After this many failed checksums it is the object that is damaged, and not the reply.
constexpr int kMostDamagedReplies = 3;

}  // namespace

// Its fields are guarded by the download's mutex.
class Download::Attempt : public RangeReceiver {
 public:
  explicit Attempt(std::shared_ptr<Download> download) : download_(std::move(download)) {}

  void OnVersion(const ObjectVersion& version, bool checked) override {
    download_->OnVersion(this, version, checked);
  }
  void OnBody(const char* data, size_t size) override {
    Count(Counter::kBytesFetched, size);
    download_->OnBody(this, data, size);
  }
  void OnDone(const Status& status, int http_status) override {
    download_->OnDone(this, status, http_status);
  }

 private:
  friend class Download;

  // Once, when its outcome is known. That may be before the source has ended it,
  // so that the tracer hears of a request before the read that it served returns.
  void Report(bool failed) {
    if (std::exchange(reported_, true)) return;
    download_->object_->Report(span_, head_ ? EventKind::kS3Head : EventKind::kS3Get, offset_,
                               received_, failed);
  }

  const std::shared_ptr<Download> download_;
  const Span span_;
  bool head_ = false;
  bool checked_ = false;
  uint64_t offset_ = 0;
  uint64_t received_ = 0;
  int http_status_ = 0;
  Clock::time_point heard_at_ = Clock::now();
  std::shared_ptr<RangeCall> call_;
  bool abandoned_ = false;
  bool ended_ = false;
  bool reported_ = false;
};

Download::Download(std::shared_ptr<RemoteObject> object, std::shared_ptr<Block> block, Done done)
    : object_(std::move(object)),
      block_(std::move(block)),
      done_(std::move(done)),
      written_(block_ ? block_->filled() : 0),
      retries_(object_->options().retry) {}

void Download::Cancel() {
  Lock lock(mutex_);
  const Done unused = std::exchange(done_, nullptr);
  block_ = nullptr;
  retries_.Reset();
  AbandonAllBut(nullptr, &lock);
}

void Download::Launch(Reason reason) {
  const auto attempt = std::make_shared<Attempt>(shared_from_this());
  RangeRequest request{object_->name(), 0, 0, ""};
  {
    const Lock lock(mutex_);
    if (!done_ || (reason == Reason::kHedge && (running_.size() != 1 || rival_failed_))) return;
    rival_failed_ = false;
    if (block_) {
      request.offset = block_->offset() + written_;
      request.length = block_->size() - written_;
    }
    attempt->head_ = !block_;
    attempt->offset_ = request.offset;
    running_.push_back(attempt);
    retries_.Begin();
  }
  if (const ObjectVersion* version = object_->version()) {
    request.if_match = version->etag;
    request.whole = request.offset == 0 && request.length == version->size;
  }
  CountRequest(reason == Reason::kRetry);
  if (reason == Reason::kHedge) Count(Counter::kHedges);
  if (reason == Reason::kRetry) {
    object_->Report(Span(), EventKind::kS3Retry, request.offset, 0);
  }

  WatchForStall(attempt, object_->options().stall_timeout);
  const std::shared_ptr<RangeCall> call = object_->source()->Start(request, attempt);
  Lock lock(mutex_);
  if (attempt->ended_ || !call) return;
  if (!attempt->abandoned_) {
    attempt->call_ = call;
    return;
  }
  lock.unlock();
  call->Cancel();
}

void Download::WatchForStall(const std::shared_ptr<Attempt>& attempt, Clock::duration delay) {
  TaskQueue::Timers().PostAfter(delay, [weak = std::weak_ptr(attempt)] {
    if (const auto alive = weak.lock()) alive->download_->CheckForStall(alive);
  });
}

void Download::CheckForStall(const std::shared_ptr<Attempt>& attempt) {
  const auto timeout = object_->options().stall_timeout + object_->source()->TimeToConnect();
  Lock lock(mutex_);
  if (!done_ || attempt->abandoned_ || attempt->ended_) return;
  const auto silence = Clock::now() - attempt->heard_at_;
  if (silence < timeout) return WatchForStall(attempt, timeout - silence);

  attempt->abandoned_ = true;
  const auto call = std::move(attempt->call_);
  OnFailure(attempt.get(),
            {Code::kUnavailable, "the server sent nothing for " + std::to_string(timeout.count()) +
                                     " ms (stall_timeout)"},
            &lock);
  if (call) call->Cancel();
}

void Download::OnVersion(Attempt* attempt, const ObjectVersion& version, bool checked) {
  Lock lock(mutex_);
  if (!done_ || attempt->abandoned_) return;
  attempt->heard_at_ = Clock::now();
  attempt->checked_ = checked;
  Status status = object_->Pin(version);
  if (status.ok() && block_) status = block_->Begin(version.size);
  if (!status.ok()) return OnFailure(attempt, status, &lock);
  if (!block_ || block_->size() == 0) Finish({}, attempt, &lock);
}

void Download::OnBody(Attempt* attempt, const char* data, uint64_t size) {
  Lock lock(mutex_);
  const uint64_t received = std::exchange(attempt->received_, attempt->received_ + size);
  if (!done_ || attempt->abandoned_) return;
  attempt->heard_at_ = Clock::now();
  const uint64_t from = attempt->offset_ - block_->offset() + received;
  const uint64_t to = std::min(from + size, block_->size());
  if (to <= written_) return;
  std::memcpy(block_->data() + written_, data + (written_ - from), to - written_);
  written_ = to;
  if (to == block_->size()) return Finish({}, attempt, &lock);
  Publish();

  for (const auto& rival : running_) {
    if (rival->offset_ + rival->received_ + kWinningLead < block_->offset() + to) {
      return AbandonAllBut(attempt, &lock);
    }
  }
}

void Download::Publish() {
  const auto checked = [](const auto& attempt) { return attempt->checked_; };
  if (std::none_of(running_.begin(), running_.end(), checked)) block_->Publish(written_);
}

void Download::OnDone(Attempt* attempt, const Status& status, int http_status) {
  std::shared_ptr<RangeCall> call;
  Lock lock(mutex_);
  attempt->ended_ = true;
  attempt->http_status_ = http_status;
  call.swap(attempt->call_);
  if (!done_ || attempt->abandoned_) return attempt->Report(false);
  switch (status.code()) {
    case Code::kOk:
      return OnFailure(attempt, {Code::kUnavailable, "the reply ended early"}, &lock);
    case Code::kOutOfRange:
      attempt->Report(false);
      return OnPastEnd(&lock);
    case Code::kFailedPrecondition:
      return OnFailure(attempt, RemoteObject::Replaced(), &lock);
    case Code::kDataLoss:
      return OnDamage(attempt, status, &lock);
    default:
      return OnFailure(attempt, status, &lock);
  }
}

void Download::OnPastEnd(Lock* lock) {
  const ObjectVersion* version = object_->version();
  if (!block_ || (version != nullptr && block_->offset() < version->size)) {
    return Finish(RemoteObject::Replaced(), nullptr, lock);
  }
  Finish(block_->Begin(block_->offset()), nullptr, lock);
}

void Download::OnDamage(Attempt* attempt, const Status& status, Lock* lock) {
  attempt->Report(true);
  if (++damaged_replies_ == kMostDamagedReplies) return Finish(status, nullptr, lock);
  written_ = block_->filled();
  AbandonAllBut(nullptr, lock);
  Launch(Reason::kRetry);
}

void Download::OnFailure(Attempt* attempt, const Status& status, Lock* lock) {
  attempt->Report(true);
  if (status.code() != Code::kUnavailable) return Finish(status, nullptr, lock);

  running_.erase(std::find_if(running_.begin(), running_.end(),
                              [attempt](const auto& running) { return running.get() == attempt; }));
  rival_failed_ = !running_.empty();
  if (rival_failed_) return lock->unlock();

  if (attempt->received_ >= kFruitfulBytes) retries_.Reset();
  const auto pause = attempt->received_ >= kFruitfulBytes
                         ? object_->options().retry.first_pause
                         : retries_.AfterFailure(object_->url(), status, attempt->http_status_,
                                                 object_->source()->WorthWaitingFor());
  if (!pause) return Finish(retries_.GiveUp(status), nullptr, lock);
  lock->unlock();
  TaskQueue::Timers().PostAfter(*pause,
                                [self = shared_from_this()] { self->Launch(Reason::kRetry); });
}

// The winner is left to end by itself, which keeps its connection for reuse.
void Download::Finish(const Status& status, const Attempt* winner, Lock* lock) {
  const Done done = std::exchange(done_, nullptr);
  block_ = nullptr;
  retries_.Reset();
  const auto found = std::find_if(running_.begin(), running_.end(), [winner](const auto& running) {
    return running.get() == winner;
  });
  if (found != running_.end()) {
    (*found)->Report(false);
    running_.erase(found);
  }
  AbandonAllBut(nullptr, lock);
  done(status);
}

void Download::AbandonAllBut(const Attempt* kept, Lock* lock) {
  const auto attempts = std::exchange(running_, {});
  std::vector<std::shared_ptr<RangeCall>> calls;
  for (const auto& attempt : attempts) {
    if (attempt.get() == kept) {
      running_.push_back(attempt);
      continue;
    }
    attempt->abandoned_ = true;
    if (attempt->call_) calls.push_back(std::move(attempt->call_));
  }
  lock->unlock();
  for (const auto& call : calls) call->Cancel();
}

}  // namespace s3e
