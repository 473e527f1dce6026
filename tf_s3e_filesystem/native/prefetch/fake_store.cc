#include "tf_s3e_filesystem/native/prefetch/fake_store.h"

#include <algorithm>
#include <cstring>
#include <thread>
#include <utility>

#include "tf_s3e_filesystem/native/base/per_process.h"

namespace s3e {

class FakeStore::Call : public RangeCall {
 public:
  explicit Call(std::shared_ptr<bool> cancelled) : cancelled_(std::move(cancelled)) {}

  void Cancel() override {
    auto& traffic = PerProcess<Traffic>();
    const std::lock_guard lock(traffic.mutex);
    *cancelled_ = true;
    traffic.changed.notify_all();
  }

 private:
  const std::shared_ptr<bool> cancelled_;
};

std::string FakeStore::Noise(size_t size, uint64_t seed) {
  std::string bytes(size + 8, '\0');
  for (size_t at = 0; at < size; at += 8) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    std::memcpy(&bytes[at], &seed, 8);
  }
  bytes.resize(size);
  return bytes;
}

void FakeStore::Put(const std::string& key, std::string bytes) {
  const std::lock_guard lock(PerProcess<Traffic>().mutex);
  objects_[key] = {std::make_shared<std::string>(std::move(bytes)), std::to_string(++versions_)};
}

void FakeStore::SetFaults(FaultRule rule) {
  const std::lock_guard lock(PerProcess<Traffic>().mutex);
  rule_ = std::move(rule);
}

void FakeStore::Resume() {
  const std::lock_guard lock(PerProcess<Traffic>().mutex);
  resumed_ = true;
  PerProcess<Traffic>().changed.notify_all();
}

void FakeStore::WaitUntilIdle() {
  auto& traffic = PerProcess<Traffic>();
  std::unique_lock lock(traffic.mutex);
  traffic.changed.wait(lock, [&] { return traffic.running == 0; });
}

std::vector<RangeRequest> FakeStore::requests() {
  const std::lock_guard lock(PerProcess<Traffic>().mutex);
  return requests_;
}

uint64_t FakeStore::bytes_sent() {
  const std::lock_guard lock(PerProcess<Traffic>().mutex);
  return bytes_sent_;
}

std::unique_ptr<RangeCall> FakeStore::Start(const RangeRequest& request,
                                            std::shared_ptr<RangeReceiver> receiver) {
  auto& traffic = PerProcess<Traffic>();
  std::unique_lock lock(traffic.mutex);
  const Fault fault = rule_ ? rule_(request, requests_.size()) : Fault();
  requests_.push_back(request);
  if (fault.kind == Fault::kRefuse) {
    lock.unlock();
    receiver->OnDone({fault.code, "refused"}, 0);
    return nullptr;
  }
  ++traffic.running;
  const auto cancelled = std::make_shared<bool>(false);
  std::thread([=, self = shared_from_this(), object = objects_[request.object.key],
               &traffic]() mutable {
    receiver->OnDone(self->Serve(request, object, fault, *cancelled, receiver.get()), 0);
    receiver = nullptr;
    const std::lock_guard done(traffic.mutex);
    if (--traffic.running == 0) traffic.changed.notify_all();
  }).detach();
  return std::make_unique<Call>(cancelled);
}

Status FakeStore::Serve(const RangeRequest& request, const Object& object, Fault fault,
                        const bool& cancelled, RangeReceiver* receiver) {
  if (!object.bytes) return {Code::kNotFound, "no such key"};
  if (!request.if_match.empty() && request.if_match != object.etag &&
      fault.kind != Fault::kIgnoreMatch) {
    return {Code::kFailedPrecondition, "412"};
  }
  const std::string& bytes = *object.bytes;
  if (request.length > 0 && request.offset >= bytes.size()) return {Code::kOutOfRange, "416"};
  receiver->OnVersion({bytes.size(), object.etag}, false);

  auto& traffic = PerProcess<Traffic>();
  const uint64_t length = std::min(request.length, bytes.size() - request.offset);
  for (uint64_t sent = 0; sent < length;) {
    std::unique_lock lock(traffic.mutex);
    if (sent == fault.after_bytes) {
      if (fault.kind == Fault::kCut) return {fault.code, "cut"};
      if (fault.kind == Fault::kEndEarly) return {};
      if (fault.kind == Fault::kStall) {
        traffic.changed.wait(lock, [&] { return cancelled || resumed_; });
      }
    }
    if (cancelled) return {Code::kCancelled, "cancelled"};
    uint64_t size = std::min<uint64_t>(length - sent, 100000);
    if (sent < fault.after_bytes) size = std::min(size, fault.after_bytes - sent);
    bytes_sent_ += size;
    lock.unlock();
    receiver->OnBody(&bytes[request.offset + sent], size);
    sent += size;
  }
  return {};
}

}  // namespace s3e
