// A connection that cannot be made is blamed on its real cause.

#include <dlfcn.h>
#include <gtest/gtest.h>
#include <netdb.h>

#include <future>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tf_s3e_filesystem/native/client/canned_server.h"
#include "tf_s3e_filesystem/native/client/client.h"
#include "tf_s3e_filesystem/native/client/retrying.h"

// Stands in for libc's, as if the name server were down when asked for "localhost".
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" __attribute__((visibility("default"))) int getaddrinfo(const char* host,
                                                                  const char* service,
                                                                  const addrinfo* hints,
                                                                  addrinfo** found) {
  if (std::string_view(host) == "localhost") return EAI_AGAIN;
  const auto real = reinterpret_cast<decltype(&getaddrinfo)>(dlsym(RTLD_NEXT, "getaddrinfo"));
  return real(host, service, hints, found);
}

namespace s3e {
namespace {

// Sends `count` requests at once, each with a single attempt, and returns their errors.
std::vector<std::string> ErrorsOf(ClientConfig config, int count) {
  config.retry.max_attempts = 1;
  config.network.max_connections = count;
  const auto client = std::make_shared<Client>(config);
  Request request;
  request.method = "HEAD";
  request.bucket = "b";
  request.key = "k";
  std::vector<std::future<std::string>> replies;
  for (int i = 0; i < count; ++i) {
    const auto error = std::make_shared<std::promise<std::string>>();
    replies.push_back(error->get_future());
    SendWithRetries(client, request, std::make_shared<Cancellation>(),
                    [error](const Reply& reply) { error->set_value(reply.status.message()); });
  }
  std::vector<std::string> errors;
  errors.reserve(count);
  for (auto& reply : replies) errors.push_back(reply.get());
  return errors;
}

ClientConfig ConfigOfAStoppedServer() { return CannedServer(nullptr).config; }

TEST(Connecting, TellsEveryRequestOfACrowdThatItWasRefused) {
  const ClientConfig config = ConfigOfAStoppedServer();
  for (int round = 0; round < 5; ++round) {
    for (const std::string& error : ErrorsOf(config, 256)) {
      ASSERT_NE(error.find("connection refused"), std::string::npos) << error;
    }
  }
}

TEST(Connecting, ReportsANameServerThatIsDown) {
  ClientConfig config = ConfigOfAStoppedServer();
  config.endpoint.origin.host = "localhost";
  for (const std::string& error : ErrorsOf(config, 4)) {
    EXPECT_NE(error.find("failure in name resolution"), std::string::npos) << error;
  }
}

}  // namespace
}  // namespace s3e
