#include "tf_s3e_filesystem/native/client/transport/exchange.h"

#include <aws/http/connection.h>
#include <aws/http/connection_manager.h>
#include <aws/http/request_response.h>
#include <aws/io/channel.h>
#include <aws/io/event_loop.h>
#include <aws/io/stream.h>
#include <aws/io/tls_channel_handler.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>

#include "tf_s3e_filesystem/native/base/crt.h"
#include "tf_s3e_filesystem/native/base/interruption.h"
#include "tf_s3e_filesystem/native/client/protocol/signing.h"
#include "tf_s3e_filesystem/native/client/transport/event_loops.h"

namespace s3e {
namespace {

// Several times the longest page of a listing.
constexpr size_t kLongestBufferedBody = size_t{16} << 20;

// Apart from ending the wait for a connection, everything after Start runs on the connection's
// thread.
class Exchange : public std::enable_shared_from_this<Exchange> {
 public:
  Exchange(const Pool& pool, HttpRequest request, ReplyHandler done)
      : pool_(pool.manager.get()),
        waiters_(*pool.waiters),
        request_(std::move(request)),
        done_(std::move(done)) {
    aws_http_connection_manager_acquire(pool_.get());
  }

  void Start() {
    self_ = shared_from_this();
    ticket_ = waiters_.Add([weak = weak_from_this()](int error) {
      const auto self = weak.lock();
      if (!self) return;
      std::unique_lock lock(self->mutex_);
      if (self->stream_ == nullptr)
        self->StopWaiting(std::move(lock), self->ConnectionFailure(error));
    });
    AskForConnection();
  }

  void Cancel() {
    std::unique_lock lock(mutex_);
    if (stream_ != nullptr) return HangUp(AWS_ERROR_HTTP_STREAM_CANCELLED);
    StopWaiting(std::move(lock), Cancelled());
  }

 private:
  void AskForConnection() {
    aws_http_connection_manager_acquire_connection(
        pool_.get(),
        [](aws_http_connection* connection, int error, void* self) {
          Of(self).OnConnection(connection, error);
        },
        this);
  }

  bool Awaited() {
    const std::lock_guard lock(mutex_);
    return done_ != nullptr;
  }

  // A wait for a connection cannot be withdrawn, so it is left behind.
  void StopWaiting(std::unique_lock<std::mutex> lock, const Status& reason) {
    const ReplyHandler done = std::exchange(done_, nullptr);
    lock.unlock();
    if (done) RunAfter({}, [done, reason] { done(Reply::Failure(reason)); });
  }

  // Cancelling the stream would do nothing once the reply has said "Connection: close".
  void HangUp(int reason) {
    hung_up_for_ = reason;
    aws_http_connection_close(connection_);
  }

  static Exchange& Of(void* self) { return *static_cast<Exchange*>(self); }

  void OnConnection(aws_http_connection* connection, int error) {
    if (error == kNoAddressInUse && Awaited()) return AskForConnection();
    waiters_.Remove(ticket_);
    if (error != 0) return Finish(ConnectionFailure(error));
    connection_ = connection;
    loop_ = aws_channel_get_event_loop(aws_http_connection_get_channel(connection));
    // Signing waits until here so that a long queue cannot age the signature.
    Status status = BuildMessage();
    if (status.ok()) status = Activate();
    if (!status.ok()) return Finish(status);
    if (request_.stall_timeout.count() == 0) return;
    PutOffDeadline();
    WatchForStall();
  }

  Status ConnectionFailure(int error) const {
    std::string text = "cannot connect to " + request_.peer + ": " + DescribeCrtError(error);
    if (aws_error_code_is_tls(error)) {
      text +=
          "; if its certificate is from a private CA set S3E_CA_FILE, and if "
          "it speaks plain HTTP start the endpoint with http://";
    }
    return {Code::kUnavailable, text};
  }

  Status BuildMessage() {
    message_.reset(aws_http_message_new_request(CrtAllocator()));
    aws_http_message_set_request_method(message_.get(), Cursor(request_.method));
    aws_http_message_set_request_path(message_.get(), Cursor(request_.target));
    for (const auto& [name, value] : request_.headers) {
      aws_http_headers_add(aws_http_message_get_headers(message_.get()), Cursor(name),
                           Cursor(value));
    }
    if (!request_.body.bytes.empty()) AttachBody();
    if (request_.credentials) {
      RETURN_IF_ERROR(Sign(*request_.credentials, request_.region, message_.get()));
    }
    if (request_.accepts_gzip) {
      aws_http_headers_add(aws_http_message_get_headers(message_.get()), Cursor("accept-encoding"),
                           Cursor("gzip"));
    }
    return {};
  }

  // The CRT's own stream over memory would not tell us of progress.
  void AttachBody() {
    static constexpr aws_input_stream_vtable kTable = {
        nullptr,
        [](aws_input_stream* stream, aws_byte_buf* out) {
          Exchange& self = Of(stream->impl);
          aws_byte_buf_write_to_capacity(out, &self.unsent_);
          self.NoteProgress();
          return AWS_OP_SUCCESS;
        },
        [](aws_input_stream* stream, aws_stream_status* status) {
          *status = {Of(stream->impl).unsent_.len == 0, true};
          return AWS_OP_SUCCESS;
        },
        [](aws_input_stream* stream, int64_t* length) {
          *length = static_cast<int64_t>(Of(stream->impl).request_.body.bytes.size());
          return AWS_OP_SUCCESS;
        },
        nullptr,
        nullptr,
    };
    unsent_ = Cursor(request_.body.bytes);
    // The CRT lets go of the body after the exchange has ended, so the body counts its own
    // references. Nothing reads from it by then.
    const CrtPtr<aws_input_stream, aws_input_stream_release> body(new aws_input_stream{});
    aws_ref_count_init(&body->ref_count, body.get(),
                       [](void* unused) { delete static_cast<aws_input_stream*>(unused); });
    body->impl = this;
    body->vtable = &kTable;
    aws_http_message_set_body_stream(message_.get(), body.get());
  }

  Status Activate() {
    aws_http_make_request_options options{};
    options.self_size = sizeof options;
    options.request = message_.get();
    options.user_data = this;
    options.on_response_headers = OnHeaders;
    options.on_response_header_block_done = OnHeadersDone;
    options.on_response_body = OnBody;
    options.on_complete = OnComplete;

    const std::lock_guard lock(mutex_);
    if (!done_) return Cancelled();
    aws_http_stream* stream = aws_http_connection_make_request(connection_, &options);
    if (stream == nullptr || aws_http_stream_activate(stream) != 0) {
      const Status failure = TransferFailure(aws_last_error());
      aws_http_stream_release(stream);
      return failure;
    }
    stream_ = stream;
    return {};
  }

  static int OnHeaders(aws_http_stream*, aws_http_header_block block,
                       const aws_http_header* headers, size_t count, void* self) {
    for (size_t i = 0; block == AWS_HTTP_HEADER_BLOCK_MAIN && i < count; ++i) {
      std::string name(View(headers[i].name));
      for (char& c : name) {
        c = static_cast<char>(aws_lookup_table_to_lower_get()[static_cast<uint8_t>(c)]);
      }
      Of(self).reply_.headers.emplace_back(std::move(name), View(headers[i].value));
    }
    return AWS_OP_SUCCESS;
  }

  static int OnHeadersDone(aws_http_stream* stream, aws_http_header_block block, void* argument) {
    if (block != AWS_HTTP_HEADER_BLOCK_MAIN) return AWS_OP_SUCCESS;
    Exchange& self = Of(argument);
    aws_http_stream_get_incoming_response_status(stream, &self.reply_.http_status);
    self.NoteProgress();
    if (!self.Streaming()) return AWS_OP_SUCCESS;
    return self.ContinueIf(self.request_.sink->OnHeaders(self.reply_));
  }

  static int OnBody(aws_http_stream*, const aws_byte_cursor* bytes, void* argument) {
    Exchange& self = Of(argument);
    self.NoteProgress();
    if (self.Streaming()) {
      return self.ContinueIf(self.request_.sink->OnBody(View(*bytes)));
    }
    if (self.reply_.body.size() + bytes->len > kLongestBufferedBody) {
      return self.ContinueIf(
          {Code::kInternal, "the reply from " + self.request_.peer + " is longer than 16 MiB"});
    }
    self.reply_.body += View(*bytes);
    return AWS_OP_SUCCESS;
  }

  static void OnComplete(aws_http_stream*, int error, void* argument) {
    Exchange& self = Of(argument);
    // A body of unstated length seems whole when its connection ends, even if we ended it.
    if (error == 0 && self.hung_up_for_ == 0 && self.reply_.status.ok()) return self.Finish({});
    // The connection must not go back into the pool as a usable one.
    aws_http_connection_close(self.connection_);
    if (const int reason = self.hung_up_for_) error = reason;
    self.Finish(self.reply_.status.ok() ? self.TransferFailure(error) : self.reply_.status);
  }

  bool Streaming() const { return request_.sink && reply_.http_status / 100 == 2; }

  int ContinueIf(Status status) {
    if (status.ok()) return AWS_OP_SUCCESS;
    reply_.status = std::move(status);
    return aws_raise_error(AWS_ERROR_HTTP_CALLBACK_FAILURE);
  }

  Status TransferFailure(int error) const {
    switch (error) {
      case AWS_ERROR_HTTP_STREAM_CANCELLED:
        return Cancelled();
      case AWS_IO_SOCKET_TIMEOUT:
        return {Code::kUnavailable, request_.peer + " was silent for " +
                                        std::to_string(request_.stall_timeout.count()) + " ms"};
      case AWS_ERROR_HTTP_INVALID_HEADER_VALUE:
        return {Code::kInvalidArgument, DescribeCrtError(error)};
      default:
        return {Code::kUnavailable,
                "the connection to " + request_.peer + " broke: " + DescribeCrtError(error)};
    }
  }

  uint64_t Now() const {
    uint64_t now = 0;
    aws_event_loop_current_clock_time(loop_, &now);
    return now;
  }

  void NoteProgress() {
    if (reply_.http_status < 500) NoteStoreProgress();
    PutOffDeadline();
  }

  void PutOffDeadline() {
    deadline_ = Now() + std::chrono::nanoseconds(request_.stall_timeout).count();
  }

  void WatchForStall() {
    const auto check = [](aws_task*, void* argument, aws_task_status status) {
      Exchange& self = Of(argument);
      self.watching_ = false;
      if (status != AWS_TASK_STATUS_RUN_READY) return;
      if (self.Now() < self.deadline_) return self.WatchForStall();
      self.HangUp(AWS_IO_SOCKET_TIMEOUT);
    };
    aws_task_init(&watchdog_, check, this, "s3e_stall");
    watching_ = true;
    aws_event_loop_schedule_task_future(loop_, &watchdog_, deadline_);
  }

  void Finish(Status status) {
    const auto self = std::move(self_);
    if (watching_) aws_event_loop_cancel_task(loop_, &watchdog_);
    std::unique_lock lock(mutex_);
    aws_http_stream* stream = std::exchange(stream_, nullptr);
    const ReplyHandler done = std::exchange(done_, nullptr);
    lock.unlock();
    aws_http_stream_release(stream);
    if (connection_ != nullptr) {
      aws_http_connection_manager_release_connection(pool_.get(), connection_);
    }
    reply_.status = std::move(status);
    if (done) done(std::move(reply_));
  }

  const CrtPtr<aws_http_connection_manager, aws_http_connection_manager_release> pool_;
  HandshakeWaiters& waiters_;
  uint64_t ticket_ = 0;
  const HttpRequest request_;
  // Keeps this object alive while the CRT holds its address.
  std::shared_ptr<Exchange> self_;
  aws_http_connection* connection_ = nullptr;
  aws_event_loop* loop_ = nullptr;
  aws_byte_cursor unsent_{};
  CrtPtr<aws_http_message, aws_http_message_release> message_;
  Reply reply_;
  aws_task watchdog_{};
  bool watching_ = false;
  uint64_t deadline_ = 0;
  std::atomic<int> hung_up_for_{0};

  // Guards the two below against Cancel.
  std::mutex mutex_;
  aws_http_stream* stream_ = nullptr;
  ReplyHandler done_;
};

}  // namespace

void StartExchange(const Pool& pool, HttpRequest request, Cancellation* cancellation,
                   ReplyHandler done) {
  const auto exchange = std::make_shared<Exchange>(pool, std::move(request), std::move(done));
  cancellation->OnCancel([weak = std::weak_ptr(exchange)] {
    if (const auto alive = weak.lock()) alive->Cancel();
  });
  exchange->Start();
}

}  // namespace s3e
