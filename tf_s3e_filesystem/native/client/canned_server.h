// An HTTP server on loopback, for tests.

#ifndef TF_S3E_FILESYSTEM_NATIVE_CLIENT_CANNED_SERVER_H_
#define TF_S3E_FILESYSTEM_NATIVE_CLIENT_CANNED_SERVER_H_

#include <functional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "tf_s3e_filesystem/native/client/client.h"

namespace s3e {

class CannedServer {
 public:
  // From a whole request to the bytes of its reply. Each connection calls it on its own thread.
  using Answer = std::function<std::string(const std::string&)>;

  explicit CannedServer(Answer answer);
  ~CannedServer();

  ClientConfig config;

 private:
  void Serve(int peer) const;

  const Answer answer_;
  const int listener_;
  std::thread acceptor_;
  std::vector<std::pair<int, std::thread>> peers_;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_CLIENT_CANNED_SERVER_H_
