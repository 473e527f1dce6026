// Uploads on real connections and threads, which is what the sanitizers need to see.

#include "tf_s3e_filesystem/native/store/multipart_upload.h"

#include <gtest/gtest.h>

#include <atomic>
#include <string>
#include <thread>
#include <vector>

#include "tf_s3e_filesystem/native/client/canned_server.h"

namespace s3e {
namespace {

constexpr size_t kPartBytes = size_t{256} << 10;
constexpr int kParts = 6;
constexpr int kThreads = 4;

std::string HttpReply(const std::string& status, const std::string& body) {
  return "HTTP/1.1 " + status +
         "\r\nETag: \"00\"\r\nContent-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body;
}

class Uploads : public testing::Test {
 protected:
  std::string Answer(const std::string& request) {
    const auto has = [&](const char* text) { return request.find(text) != std::string::npos; };
    if (has("uploads=")) {
      return HttpReply("200 OK",
                       "<InitiateMultipartUploadResult><UploadId>u</UploadId>"
                       "</InitiateMultipartUploadResult>");
    }
    if (has("/refused?partNumber=3")) return HttpReply("403 Forbidden", "");
    if (has("partNumber=")) return HttpReply("200 OK", "");
    if (has("DELETE /")) {
      ++aborted_;
      return HttpReply("204 No Content", "");
    }
    completed_ += has("<PartNumber>6</PartNumber>") ? 1 : 0;
    return HttpReply("200 OK",
                     "<CompleteMultipartUploadResult><ETag>whole</ETag>"
                     "</CompleteMultipartUploadResult>");
  }

  // Each of several threads sends all parts of an upload, and hands it to `finish`.
  void Send(const std::string& key, const std::function<void(MultipartUpload&)>& finish) {
    const auto store = std::make_shared<ObjectStore>(std::make_shared<Client>(server_.config),
                                                     UploadOptions{kPartBytes, 8, true, {}});
    std::vector<std::thread> threads(kThreads);
    for (std::thread& thread : threads) {
      thread = std::thread([&] {
        MultipartUpload upload(store, {"b", key});
        ASSERT_TRUE(upload.Start({}, {}, {}, false).ok());
        for (int i = 0; i < kParts; ++i) {
          if (!upload.AddPart(Body::Of(std::string(kPartBytes, 'x'))).ok()) break;
        }
        finish(upload);
      });
    }
    for (std::thread& thread : threads) thread.join();
  }

  std::atomic<int> completed_{0};
  std::atomic<int> aborted_{0};
  CannedServer server_{[this](const std::string& request) { return Answer(request); }};
};

TEST_F(Uploads, CompleteWithEveryPart) {
  Send("k", [](MultipartUpload& upload) {
    std::string etag;
    EXPECT_TRUE(upload.Complete({}, kAnything, &etag).ok());
    EXPECT_EQ(etag, "whole");
  });
  EXPECT_EQ(completed_, kThreads);
  EXPECT_EQ(aborted_, 0);
}

TEST_F(Uploads, AreAbortedIfDroppedWithPartsInFlight) {
  Send("k", [](MultipartUpload&) {});
  EXPECT_EQ(aborted_, kThreads);
}

TEST_F(Uploads, ReportARefusedPartAndAreAborted) {
  Send("refused", [](MultipartUpload& upload) {
    std::string etag;
    EXPECT_EQ(upload.Complete({}, kAnything, &etag).code(), Code::kPermissionDenied);
  });
  EXPECT_EQ(completed_, 0);
  EXPECT_EQ(aborted_, kThreads);
}

}  // namespace
}  // namespace s3e
