#include "tf_s3e_filesystem/native/client/retrying.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <utility>

#include "tf_s3e_filesystem/native/base/backoff.h"
#include "tf_s3e_filesystem/native/base/foreground_watch.h"
#include "tf_s3e_filesystem/native/base/statistics.h"
#include "tf_s3e_filesystem/native/client/protocol/encoding.h"
#include "tf_s3e_filesystem/native/client/transport/event_loops.h"

namespace s3e {
namespace {

tf_ingest::EventKind KindOf(const Request& request) {
  using tf_ingest::EventKind;
  if (request.method == "HEAD") return EventKind::kS3Head;
  if (request.method == "GET") return request.key.empty() ? EventKind::kS3List : EventKind::kS3Get;
  if (request.method == "DELETE" || request.document == "DeleteResult") return EventKind::kS3Delete;
  return StartsWith(request.document, "Copy") ? EventKind::kS3Copy : EventKind::kS3Put;
}

class Retrier : public std::enable_shared_from_this<Retrier> {
 public:
  Retrier(std::shared_ptr<Client> client, Request request,
          std::shared_ptr<Cancellation> cancellation, ReplyHandler done)
      : client_(std::move(client)),
        request_(std::make_shared<Request>(std::move(request))),
        cancellation_(std::move(cancellation)),
        done_(std::move(done)) {}

  void Send() {
    ++attempts_;
    span_ = Span();
    client_->Send(request_, cancellation_,
                  [self = shared_from_this()](Reply reply) { self->OnReply(std::move(reply)); });
  }

 private:
  void OnReply(Reply reply) {
    CountRequest(attempts_ > 1);
    const bool transient = reply.status.code() == Code::kUnavailable;
    const bool again = transient && attempts_ < client_->config().max_attempts;
    Trace(reply, again);
    if (again) return SendAfter(Backoff(attempts_, reply.http_status));
    if (!reply.status.ok()) {
      std::string text = Url() + ": " + reply.status.message();
      if (transient || attempts_ > 1) {
        text +=
            " (after " + std::to_string(attempts_) + (attempts_ == 1 ? " attempt)" : " attempts)");
      }
      reply.status = {reply.status.code(), text};
    }
    reply.attempts = attempts_;
    done_(std::move(reply));
  }

  void Trace(const Reply& reply, bool again) const {
    using tf_ingest::EventKind;
    const EventKind kind = KindOf(*request_);
    const bool ok = reply.status.ok();
    size_t bytes = 0;
    if (ok && kind == EventKind::kS3Get) bytes = reply.body.size();
    if (ok && request_->method == "PUT") bytes = request_->body.bytes.size();
    // That nothing is there is an answer to HEAD, not a failure.
    const bool answered = ok || (kind == EventKind::kS3Head && reply.http_status == 404);
    span_.End(kind, Url(), bytes, -1, -1, !answered);
    if (again) Span().End(EventKind::kS3Retry, Url(), 0);
  }

  std::string Url() const { return "s3://" + request_->bucket + "/" + request_->key; }

  void SendAfter(std::chrono::nanoseconds pause) {
    // A cancellation cuts the pause short, and then ends the attempt it starts.
    const auto wake = [sent = std::make_shared<std::atomic<bool>>(false), weak = weak_from_this()] {
      const auto self = weak.lock();
      if (self && !sent->exchange(true)) self->Send();
    };
    cancellation_->OnCancel(wake);
    RunAfter(pause, [wake, self = shared_from_this()] { wake(); });
  }

  const std::shared_ptr<Client> client_;
  const std::shared_ptr<const Request> request_;
  const std::shared_ptr<Cancellation> cancellation_;
  const ReplyHandler done_;
  uint32_t attempts_ = 0;
  Span span_;
};

}  // namespace

void SendWithRetries(std::shared_ptr<Client> client, Request request,
                     std::shared_ptr<Cancellation> cancellation, ReplyHandler done) {
  std::make_shared<Retrier>(std::move(client), std::move(request), std::move(cancellation),
                            std::move(done))
      ->Send();
}

Reply SendAndWait(std::shared_ptr<Client> client, Request request) {
  struct Outcome {
    std::mutex mutex;
    std::condition_variable arrived;
    std::optional<Reply> reply;
  };
  const auto outcome = std::make_shared<Outcome>();
  const auto cancellation = std::make_shared<Cancellation>();
  const bool interruptible = request.method != "DELETE";
  ForegroundWatch watch;
  SendWithRetries(std::move(client), std::move(request), cancellation, [outcome](Reply reply) {
    const std::lock_guard lock(outcome->mutex);
    outcome->reply = std::move(reply);
    outcome->arrived.notify_one();
  });
  while (true) {
    std::unique_lock lock(outcome->mutex);
    outcome->arrived.wait_for(lock, InterruptWatch::kPollInterval,
                              [&] { return outcome->reply.has_value(); });
    if (outcome->reply) return *std::move(outcome->reply);
    lock.unlock();
    if (interruptible && watch.Interrupted()) cancellation->Cancel();
  }
}

}  // namespace s3e
