#include "tf_s3e_filesystem/native/prefetch/fetch/request_gate.h"

#include <algorithm>

namespace s3e {

void RequestGate::Enter(Ticket* ticket, std::function<void()> start) {
  std::unique_lock lock(mutex_);
  if (ticket->state_ != Ticket::State::kNew) return;
  ticket->state_ = Ticket::State::kQueued;
  ticket->start_ = std::move(start);
  ticket->place_ = queue_.insert(queue_.end(), ticket);
  if (ticket->urgent_ || HasRoom(*ticket)) Admit(ticket, &lock);
}

void RequestGate::Hurry(Ticket* ticket) {
  std::unique_lock lock(mutex_);
  ticket->urgent_ = true;
  if (ticket->state_ == Ticket::State::kQueued) Admit(ticket, &lock);
}

void RequestGate::Leave(Ticket* ticket) {
  // Declared first, so that whatever it owns is destroyed outside the lock.
  std::function<void()> unused_start;
  std::unique_lock lock(mutex_);
  const auto state = std::exchange(ticket->state_, Ticket::State::kLeft);
  if (state == Ticket::State::kQueued) {
    queue_.erase(ticket->place_);
    unused_start.swap(ticket->start_);
  }
  if (state != Ticket::State::kRunning) return;
  --running_;
  --ticket->lane_->running;

  // A request that fails at once leaves from inside its start. One loop serves
  // the queue, where recursion would be as deep as the queue is long.
  if (std::exchange(admitting_, true)) return;
  while (running_ < limit_) {
    const auto next = std::find_if(queue_.begin(), queue_.end(),
                                   [this](const Ticket* queued) { return HasRoom(*queued); });
    if (next == queue_.end()) break;
    Admit(*next, &lock);
  }
  admitting_ = false;
}

uint32_t RequestGate::RunningBeside(const Lane& lane) {
  const std::lock_guard lock(mutex_);
  return running_ - lane.running;
}

bool RequestGate::HasRoom(const Ticket& ticket) const {
  return running_ < limit_ && ticket.lane_->running < ticket.lane_->limit;
}

void RequestGate::Admit(Ticket* ticket, std::unique_lock<std::mutex>* lock) {
  queue_.erase(ticket->place_);
  ticket->state_ = Ticket::State::kRunning;
  ++running_;
  ++ticket->lane_->running;
  auto start = std::exchange(ticket->start_, nullptr);
  lock->unlock();
  start();
  start = nullptr;
  lock->lock();
}

}  // namespace s3e
