#include "tf_s3e_filesystem/native/client/canned_server.h"

#include <gtest/gtest.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstring>

// The CRT is not instrumented, so ThreadSanitizer cannot see the reference count that orders the
// last use of a connection manager's lock before its destruction.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" __attribute__((visibility("default"))) const char* __tsan_default_suppressions() {
  return "race:aws_mutex_clean_up";
}

namespace s3e {
namespace {

bool IsWhole(const std::string& request) {
  const size_t head = request.find("\r\n\r\n");
  if (head == std::string::npos) return false;
  const char* length = strcasestr(request.c_str(), "\r\ncontent-length:");
  return length == nullptr || request.size() >= head + 4 + std::stoul(strchr(length, ':') + 1);
}

}  // namespace

CannedServer::CannedServer(Answer answer)
    : answer_(std::move(answer)), listener_(socket(AF_INET, SOCK_STREAM, 0)) {
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  socklen_t size = sizeof address;
  EXPECT_EQ(bind(listener_, reinterpret_cast<sockaddr*>(&address), size), 0);
  getsockname(listener_, reinterpret_cast<sockaddr*>(&address), &size);
  listen(listener_, SOMAXCONN);
  config.endpoint.origin = {false, "127.0.0.1", ntohs(address.sin_port)};
  config.network.connect_timeout = std::chrono::minutes(2);
  config.credentials = {"access", "secret", ""};
  acceptor_ = std::thread([this] {
    for (int peer; (peer = accept(listener_, nullptr, nullptr)) >= 0;) {
      peers_.emplace_back(peer, std::thread([this, peer] { Serve(peer); }));
    }
  });
}

CannedServer::~CannedServer() {
  shutdown(listener_, SHUT_RDWR);
  acceptor_.join();
  close(listener_);
  for (auto& [peer, thread] : peers_) {
    shutdown(peer, SHUT_RDWR);
    thread.join();
    close(peer);
  }
}

void CannedServer::Serve(int peer) const {
  std::array<char, 16384> piece{};
  std::string request;
  for (ssize_t count; (count = recv(peer, piece.data(), piece.size(), 0)) > 0;) {
    if (!IsWhole(request.append(piece.data(), count))) continue;
    const std::string reply = answer_(std::exchange(request, ""));
    send(peer, reply.data(), reply.size(), MSG_NOSIGNAL);
  }
}

}  // namespace s3e
