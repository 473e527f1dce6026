#include "tf_s3e_filesystem/native/client/retrying.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <utility>

#include "tf_s3e_filesystem/native/base/interruption.h"
#include "tf_s3e_filesystem/native/base/retries.h"
#include "tf_s3e_filesystem/native/base/statistics.h"
#include "tf_s3e_filesystem/native/client/protocol/encoding.h"
#include "tf_s3e_filesystem/native/client/protocol/outcome.h"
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
        done_(std::move(done)),
        retries_(client_->config().retry) {}

  void Send() {
    retries_.Begin();
    span_ = Span();
    client_->Send(request_, cancellation_,
                  [self = shared_from_this()](Reply reply) { self->OnReply(std::move(reply)); });
  }

 private:
  void OnReply(Reply reply) {
    reply.attempts = retries_.attempts();
    CountRequest(reply.attempts > 1);
    const bool transient = reply.status.code() == Code::kUnavailable;
    std::optional<Clock::duration> pause;
    if (transient) {
      pause = retries_.AfterFailure(
          Url(), reply.status, reply.http_status,
          client_->WorthWaitingFor() && !IsHopeless(reply) && !request_->tidying);
    }
    Trace(reply, pause.has_value());
    if (pause) return SendAfter(*pause);
    if (transient || (!reply.status.ok() && reply.attempts > 1)) {
      reply.status = retries_.GiveUp(reply.status);
    }
    reply.status = reply.status.WithContext(Url());
    retries_.Reset();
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
  Retries retries_;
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
  const bool reads = request.method == "GET" || request.method == "HEAD";
  const bool tidying = request.tidying;
  const InterruptWatch watch;
  const auto should_end = [&] {
    if (tidying) return watch.InterruptsTidying();
    return reads ? watch.Interrupted() : watch.InterruptsWrite();
  };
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
    if (should_end()) cancellation->Cancel();
  }
}

}  // namespace s3e
