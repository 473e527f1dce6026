// Bounds the requests in flight, for the process and for each object.

#ifndef TF_S3E_FILESYSTEM_NATIVE_PREFETCH_FETCH_REQUEST_GATE_H_
#define TF_S3E_FILESYSTEM_NATIVE_PREFETCH_FETCH_REQUEST_GATE_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <utility>

namespace s3e {

// First come, first served, so the bytes needed soonest get the link first.
// Thread-safe; holds no lock while it starts a request.
class RequestGate {
 public:
  // The requests of one object.
  struct Lane {
    uint32_t limit = 1;
    uint32_t running = 0;
  };

  // One request's passage. Use it once.
  class Ticket {
   public:
    explicit Ticket(std::shared_ptr<Lane> lane) : lane_(std::move(lane)) {}

   private:
    friend class RequestGate;
    enum class State : std::uint8_t { kNew, kQueued, kRunning, kLeft };

    std::shared_ptr<Lane> lane_;
    State state_ = State::kNew;
    bool urgent_ = false;
    std::function<void()> start_;
    std::list<Ticket*>::iterator place_;
  };

  void set_limit(uint32_t limit) { limit_ = limit; }

  // Calls `start` now or when there is room, unless the ticket leaves first.
  // The ticket must live until it has left.
  void Enter(Ticket* ticket, std::function<void()> start);
  // Exempts the ticket from the limits, before or after Enter.
  void Hurry(Ticket* ticket);
  // Repeats do nothing.
  void Leave(Ticket* ticket);

  uint32_t RunningBeside(const Lane& lane);

 private:
  bool HasRoom(const Ticket& ticket) const;
  void Admit(Ticket* ticket, std::unique_lock<std::mutex>* lock);

  std::atomic<uint32_t> limit_{1};
  std::mutex mutex_;
  std::list<Ticket*> queue_;
  uint32_t running_ = 0;
  bool admitting_ = false;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_PREFETCH_FETCH_REQUEST_GATE_H_
