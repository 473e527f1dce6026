// The S3 API's calls on objects and listings. Each waits, retries, and names
// the object in its errors.

#ifndef TF_S3E_FILESYSTEM_NATIVE_STORE_OBJECT_STORE_H_
#define TF_S3E_FILESYSTEM_NATIVE_STORE_OBJECT_STORE_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "tf_s3e_filesystem/native/base/process_local.h"
#include "tf_s3e_filesystem/native/base/range_source.h"
#include "tf_s3e_filesystem/native/base/status.h"
#include "tf_s3e_filesystem/native/client/client.h"
#include "tf_s3e_filesystem/native/client/protocol/message.h"
#include "tf_s3e_filesystem/native/store/part_gate.h"

namespace s3e {

struct UploadOptions {
  // Also the largest object that is sent or copied in one request.
  uint64_t part_size = uint64_t{8} << 20;
  // Parts in flight in the whole process.
  uint32_t concurrency = 20;
  bool checksums = true;
  // How new objects are encrypted.
  Headers encryption_headers;
};

struct ObjectInfo {
  ObjectName name;
  uint64_t size = 0;
  std::string etag;
  int64_t mtime_ns = 0;
  // Content-Type, x-amz-meta-* and the like. A listing leaves it empty.
  Headers metadata;
};

struct ListQuery {
  std::string bucket;
  std::string prefix;
  // Whether keys with a further slash are folded into `ListPage::prefixes`.
  bool fold = false;
  uint32_t page_size = 1000;
};

struct ListPage {
  std::vector<ObjectInfo> objects;
  // Each ends with a slash.
  std::vector<std::string> prefixes;
};

// Thread-safe, and usable in a forked child.
class ObjectStore {
 public:
  ObjectStore(std::shared_ptr<Client> client, UploadOptions options)
      : client_(std::move(client)), options_(std::move(options)) {}

  Status Head(const ObjectName& name, ObjectInfo* info) const;

  // All of that version of an object smaller than kSmallestPart.
  Status GetSmall(const ObjectInfo& object, std::string* bytes) const;

  // `visit` takes each page that is not empty, and returns false to stop.
  Status List(const ListQuery& query, const std::function<bool(ListPage)>& visit) const;

  Status Put(const ObjectName& name, Body body, const Headers& metadata, std::string* etag) const;

  // kAlreadyExists, and nothing changes, if there is such an object.
  Status CreateEmpty(const ObjectName& name) const;

  // Copies that version of `source`, which a listing may have described, in one
  // request.
  Status CopyWhole(const ObjectInfo& source, const ObjectName& target) const;

  // Succeeds if there was no such object.
  Status Delete(const ObjectName& name) const;

  // Goes on past keys that are refused. Leaves in `keys` those that remain.
  Status DeleteMany(const std::string& bucket, std::vector<std::string>* keys) const;

  const UploadOptions& options() const { return options_; }

 private:
  friend class MultipartUpload;

  // With the customer's key, so only for calls that touch an object's bytes.
  Request ObjectRequest(const char* method, const ObjectName& name) const;
  Request UploadRequest(const ObjectName& name, Body body) const;
  Request CopyRequest(const ObjectInfo& source, const ObjectName& target) const;
  void DescribeNewObject(const Headers& metadata, Request* request) const;
  Status DeleteBatch(const std::string& bucket, const std::vector<std::string>& keys,
                     std::vector<std::string>* remaining) const;
  Reply Send(Request request) const;
  PartGate& gate() const { return gate_.Get(options_.part_size * options_.concurrency); }

  // A store may work for a while before it answers a write, and the kernel's
  // send buffer hides progress on a slow link.
  static constexpr int kWritePatience = 6;

  const std::shared_ptr<Client> client_;
  const UploadOptions options_;
  mutable ProcessLocal<PartGate> gate_;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_STORE_OBJECT_STORE_H_
