// What the prefetcher needs from an object store: asynchronous ranged GETs.
//
// Who retries what: a source makes one attempt for each Start. It may repeat a
// request by itself only before OnVersion, and only to correct its own mistake
// (the wrong region, expired credentials). The prefetcher does the rest: it
// backs off, resumes at the first missing byte, times out stalls and hedges.

#ifndef TF_S3E_FILESYSTEM_NATIVE_BASE_RANGE_SOURCE_H_
#define TF_S3E_FILESYSTEM_NATIVE_BASE_RANGE_SOURCE_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "tf_s3e_filesystem/native/base/status.h"

namespace s3e {

struct ObjectName {
  std::string bucket;
  std::string key;

  std::string Url() const { return "s3://" + bucket + "/" + key; }
};

struct ObjectVersion {
  // Of the whole object, not of the range.
  uint64_t size = 0;
  // As the server sent it, quotes included.
  std::string etag;
  // Stored under a key of the user's (SSE-KMS or SSE-C).
  bool confidential = false;
};

struct ByteRange {
  uint64_t offset = 0;
  uint64_t length = 0;
};

struct RangeRequest {
  ObjectName object;
  uint64_t offset = 0;
  // May reach past the object's end. Zero asks for the version alone (a HEAD).
  uint64_t length = 0;
  // Sent as If-Match unless empty.
  std::string if_match;
  // The range is known to be the whole object.
  bool whole = false;
};

// Takes one reply. Calls come one at a time, in the order declared, on any
// thread, and may come before Start returns. They do not wait for I/O, but they
// may call Start and Cancel, so a source holds no lock while it makes them.
class RangeReceiver {
 public:
  virtual ~RangeReceiver() = default;

  // The reply is a success. Its size and ETag spare a small object the HEAD.
  // `checked` says that the body is the whole object and will be compared with the store's
  // checksum. Its last bytes then come only if it passes.
  virtual void OnVersion(const ObjectVersion& version, bool checked) = 0;

  // The next bytes of the range, which the receiver copies into its block.
  // Deliver them as they arrive: each call is the progress that lets a reader
  // start early, a retry resume, and a stall be told from a slow link. Never
  // the body of an error, nor bytes from before the range.
  virtual void OnBody(const char* data, size_t size) = 0;

  // Comes exactly once, after Cancel too. `http_status` is 0 without a reply.
  // The message gives the cause; the prefetcher adds the path and the attempts.
  //   kOk                  the body is complete
  //   kOutOfRange          416: the offset is at or past the end
  //   kFailedPrecondition  412: the object no longer matches `if_match`
  //   kUnavailable         worth another attempt: no connection, a cut body, a
  //                        timeout, 408, 429, 5xx
  //   kDataLoss            the body failed its checksum
  //   any other code       final
  virtual void OnDone(const Status& status, int http_status) = 0;
};

// A request in flight. It may be destroyed at any time and on any thread, also
// inside a receiver's call; that neither cancels it nor waits for it.
class RangeCall {
 public:
  virtual ~RangeCall() = default;

  // Ends the request soon. Does not wait, and is harmless after OnDone.
  virtual void Cancel() = 0;
};

// Thread-safe. A source must keep working in a forked child, where the calls
// that the parent started are abandoned: neither cancelled nor destroyed.
class RangeSource {
 public:
  virtual ~RangeSource() = default;

  // Tells stores apart in the disk cache. Holds no secret.
  virtual std::string Endpoint() const = 0;

  // Whether a failure is likely to pass, and is not just a wrong endpoint.
  virtual bool WorthWaitingFor() const = 0;

  // How much longer than a stall the source may need to say why it cannot connect.
  virtual std::chrono::milliseconds TimeToConnect() const { return std::chrono::milliseconds(0); }

  // Never waits for the network. Keeps `receiver` until OnDone has returned.
  // Every failure goes to OnDone, and then the result may be null.
  virtual std::unique_ptr<RangeCall> Start(const RangeRequest& request,
                                           std::shared_ptr<RangeReceiver> receiver) = 0;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_BASE_RANGE_SOURCE_H_
