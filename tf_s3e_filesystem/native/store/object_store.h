// The S3 API's calls on objects and listings. Each waits, retries, and names
// the object in its errors.

#ifndef TF_S3E_FILESYSTEM_NATIVE_STORE_OBJECT_STORE_H_
#define TF_S3E_FILESYSTEM_NATIVE_STORE_OBJECT_STORE_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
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
  std::string etag = {};
  int64_t mtime_ns = 0;
  // See attributes.h. A listing leaves these two empty.
  Headers metadata = {};
  bool has_tags = false;
};

// What a store has turned out not to implement.
struct Lacks {
  std::atomic<bool> crc32{false};
  std::atomic<bool> conditional_part_copy{false};
  std::atomic<bool> part_copy{false};
};

// What a key must hold for a write to go ahead: the object with that ETag, or none if it is empty.
// A write that finds something else fails with kFailedPrecondition and ESTALE.
using Expected = std::optional<std::string>;
inline constexpr std::nullopt_t kAnything = std::nullopt;

Headers::value_type ConditionHeader(const std::string& expected);
// That failure.
Status Changed(const ObjectName& name);

// As in a Range header.
std::string RangeText(ByteRange range);

struct ListQuery {
  std::string bucket;
  std::string prefix;
  // Whether keys with a further slash are folded into `ListPage::prefixes`.
  bool fold = false;
  uint32_t page_size = 1000;
  // Only keys that sort after this one.
  std::string start_after = {};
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

  // Adds its tags, if it has any, to the metadata of an object that Head described.
  Status FetchTags(ObjectInfo* object) const;

  // That version's bytes from `offset` to its end, in one request.
  Status ReadEnd(const ObjectInfo& object, uint64_t offset, std::string* bytes) const;

  // Whether that version's bytes from `offset` on are `bytes`.
  Status EndsWith(const ObjectInfo& object, uint64_t offset, std::string_view bytes,
                  bool* same) const;

  // `visit` takes each page that is not empty, and returns false to stop.
  Status List(const ListQuery& query, const std::function<bool(ListPage)>& visit) const;

  // Sets `etag` only on success.
  Status Put(const ObjectName& name, const Body& body, const Headers& metadata,
             const Expected& expected, std::string* etag) const;

  // Succeeds if there was no such object.
  Status Delete(const ObjectName& name, const Expected& expected = kAnything) const;

  // Goes on past keys that are refused. Leaves in `keys` those that remain.
  Status DeleteMany(const std::string& bucket, std::vector<std::string>* keys) const;

  const UploadOptions& options() const { return options_; }
  // Tells stores apart.
  std::string Endpoint() const;

  // The rest is for this folder's other files.

  // With the customer's key, so only for calls that touch an object's bytes.
  Request ObjectRequest(const char* method, const ObjectName& name) const;
  Request RangeRequest(const ObjectInfo& object, ByteRange range) const;
  Request UploadRequest(const ObjectName& name, Body body) const;
  Request CopyRequest(const ObjectInfo& source, const ObjectName& target) const;
  // The settings give the encryption, unless `metadata` does.
  void DescribeNewObject(const Headers& metadata, Request* request) const;
  // Of the body, unless checksums are off: a CRC32, or else the slower MD5.
  void AddChecksum(bool crc32, Request* request) const;
  // Fails as a write that expects this would. A key that may not be looked at passes.
  Status Check(const ObjectName& name, const std::string& expected) const;
  Reply Send(Request request) const;
  // Looks first, because many stores ignore some conditions, or refuse them as not implemented.
  Reply SendIf(const Expected& expected, Request request) const;
  const std::shared_ptr<Client>& client() const { return client_; }
  Lacks& lacks() const { return lacks_; }
  PartGate& gate() const { return gate_.Get(options_.part_size * options_.concurrency); }

  // A store may work for a while before it answers a write, and the kernel's
  // send buffer hides progress on a slow link.
  static constexpr int kWritePatience = 6;

 private:
  Status DeleteBatch(const std::string& bucket, const std::vector<std::string>& keys,
                     std::vector<std::string>* remaining) const;

  const std::shared_ptr<Client> client_;
  const UploadOptions options_;
  mutable Lacks lacks_;
  mutable ProcessLocal<PartGate> gate_;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_STORE_OBJECT_STORE_H_
