// The client's threads against a loopback server, which is what the sanitizers need to see.

#include <gtest/gtest.h>

#include <future>
#include <memory>
#include <string>
#include <vector>

#include "tf_s3e_filesystem/native/client/canned_server.h"
#include "tf_s3e_filesystem/native/client/client.h"
#include "tf_s3e_filesystem/native/client/range_source.h"
#include "tf_s3e_filesystem/native/client/retrying.h"

namespace s3e {
namespace {

CannedServer::Answer Always(const std::string& reply) {
  return [reply](const std::string&) { return reply; };
}

struct Receiver : RangeReceiver {
  void OnVersion(const ObjectVersion& version, bool) override { size = version.size; }
  void OnBody(const char* data, size_t length) override { bytes.append(data, length); }
  // A second call would throw.
  void OnDone(const Status& status, int) override { done.set_value(status.code()); }

  uint64_t size = 0;
  std::string bytes;
  std::promise<Code> done;
  std::future<Code> code = done.get_future();
};

std::string PartialReply(const std::string& range) {
  return "HTTP/1.1 206 OK\r\nETag: \"e\"\r\nContent-Length: 3\r\nContent-Range: bytes " + range +
         "\r\n\r\nabc";
}

std::shared_ptr<Receiver> Fetch(const std::string& reply, const RangeRequest& request) {
  const CannedServer server(Always(reply));
  auto receiver = std::make_shared<Receiver>();
  MakeRangeSource(std::make_shared<Client>(server.config))->Start(request, receiver);
  receiver->code.wait();
  return receiver;
}

TEST(RangeSource, DeliversOnlyTheBytesAskedFor) {
  const auto receiver = Fetch(PartialReply("4-6/10"), {{"b", "k"}, 5, 1, "e"});
  EXPECT_EQ(receiver->code.get(), Code::kOk);
  EXPECT_EQ(receiver->bytes, "b");
  EXPECT_EQ(receiver->size, 10U);
}

TEST(RangeSource, DistrustsAReplyThatIsNotTheRange) {
  const std::string reply = PartialReply("4-6/10");
  EXPECT_EQ(Fetch(reply, {{"b", "k"}, 3, 3, ""})->code.get(), Code::kInternal);
  EXPECT_EQ(Fetch(reply, {{"b", "k"}, 4, 5, ""})->code.get(), Code::kUnavailable);
  EXPECT_EQ(Fetch(reply, {{"b", "k"}, 4, 3, "other"})->code.get(), Code::kFailedPrecondition);
}

TEST(RangeSource, EndsEachCallOnceWheneverItIsCancelled) {
  CannedServer server(Always(PartialReply("0-2/3")));
  server.config.network.max_connections = 4;
  const auto source = MakeRangeSource(std::make_shared<Client>(server.config));
  std::vector<std::shared_ptr<Receiver>> receivers;
  std::vector<std::unique_ptr<RangeCall>> calls;
  for (size_t i = 0; i < 200; ++i) {
    receivers.push_back(std::make_shared<Receiver>());
    calls.push_back(source->Start({{"b", "k"}, 0, 3, ""}, receivers.back()));
    if (i % 8 == 0) receivers[i]->code.wait();
    if (i % 2 == 1) calls[i - (i % 4 == 3 ? 2 : 0)]->Cancel();
  }
  for (size_t i = 0; i < receivers.size(); ++i) {
    const Code code = receivers[i]->code.get();
    if (i % 4 == 1 && code == Code::kCancelled) continue;
    EXPECT_EQ(code, Code::kOk) << i;
    EXPECT_EQ(receivers[i]->bytes, "abc") << i;
  }
}

TEST(Retrying, GivesUpOnSilenceAndCountsTheAttempts) {
  CannedServer server(Always(""));
  server.config.stall_timeout = std::chrono::milliseconds(20);
  server.config.retry.max_attempts = 2;
  Request request;
  request.method = "HEAD";
  request.bucket = "b";
  request.key = "k";
  const Status status = SendAndWait(std::make_shared<Client>(server.config), request).status;
  EXPECT_EQ(status.code(), Code::kUnavailable);
  EXPECT_NE(status.message().find("silent for 20 ms (after 2 attempts in "), std::string::npos);
}

}  // namespace
}  // namespace s3e
