// An object store in memory that logs requests and injects faults, for tests.

#ifndef TF_S3E_FILESYSTEM_NATIVE_PREFETCH_FAKE_STORE_H_
#define TF_S3E_FILESYSTEM_NATIVE_PREFETCH_FAKE_STORE_H_

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "tf_s3e_filesystem/native/base/range_source.h"

namespace s3e {

// Serves each request on a thread of its own.
class FakeStore : public RangeSource, public std::enable_shared_from_this<FakeStore> {
 public:
  struct Fault {
    enum Kind : std::uint8_t {
      kNone,
      kRefuse,      // Ends with `code`, from inside Start.
      kCut,         // Ends with `code` after `after_bytes`.
      kEndEarly,    // Claims success after `after_bytes`.
      kStall,       // Goes silent after `after_bytes`, until cancelled or Resume.
      kIgnoreMatch  // Serves the current version whatever If-Match says.
    };
    Kind kind = kNone;
    uint64_t after_bytes = 0;
    Code code = Code::kUnavailable;
  };
  // Gets the request and its number. Calls come one at a time.
  using FaultRule = std::function<Fault(const RangeRequest&, size_t)>;

  // Bytes that depend on their offset and on the seed.
  static std::string Noise(size_t size, uint64_t seed);

  // Gives the object a new ETag.
  void Put(const std::string& key, std::string bytes);
  void SetFaults(FaultRule rule);
  // Ends the stalls, now and from now on.
  void Resume();
  void WaitUntilIdle();

  std::vector<RangeRequest> requests();
  uint64_t bytes_sent();

  std::string Endpoint() const override { return "fake"; }
  bool WorthWaitingFor() const override { return true; }
  std::unique_ptr<RangeCall> Start(const RangeRequest& request,
                                   std::shared_ptr<RangeReceiver> receiver) override;

 private:
  class Call;
  struct Object {
    std::shared_ptr<const std::string> bytes;
    std::string etag;
  };
  // Made anew in a forked child, like a real client.
  struct Traffic {
    std::mutex mutex;
    std::condition_variable changed;
    int running = 0;
  };

  Status Serve(const RangeRequest& request, const Object& object, Fault fault,
               const bool& cancelled, RangeReceiver* receiver);

  std::map<std::string, Object> objects_;
  int versions_ = 0;
  FaultRule rule_;
  bool resumed_ = false;
  std::vector<RangeRequest> requests_;
  uint64_t bytes_sent_ = 0;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_PREFETCH_FAKE_STORE_H_
