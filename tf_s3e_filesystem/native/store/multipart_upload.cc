#include "tf_s3e_filesystem/native/store/multipart_upload.h"

#include <charconv>
#include <condition_variable>
#include <cstdio>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "tf_s3e_filesystem/native/base/interruption.h"
#include "tf_s3e_filesystem/native/client/protocol/encoding.h"
#include "tf_s3e_filesystem/native/client/protocol/xml.h"
#include "tf_s3e_filesystem/native/client/retrying.h"
#include "tf_s3e_filesystem/native/store/part_plan.h"

namespace s3e {
namespace {

std::string FromHex(std::string_view hex) {
  std::string bytes;
  for (size_t i = 0; i + 1 < hex.size(); i += 2) {
    uint8_t byte = 0;
    std::from_chars(hex.data() + i, hex.data() + i + 2, byte, 16);
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

}  // namespace

// What the network threads share with the upload.
struct MultipartUpload::Parts {
  // Keeps the first failure and cancels the parts in flight.
  void Fail(const Status& status) {
    std::unique_lock lock(mutex);
    if (!failure.ok()) return;
    failure = status;
    const auto doomed = in_flight;
    lock.unlock();
    for (const auto& [index, cancellation] : doomed) cancellation->Cancel();
  }

  void OnReply(size_t index, const Reply& reply) {
    std::string_view etag = reply.document.Text("ETag");
    if (etag.empty()) etag = reply.Header("etag");
    if (!reply.status.ok()) Fail(reply.status);
    const std::lock_guard lock(mutex);
    etags[index] = etag;
    in_flight.erase(index);
    changed.notify_all();
  }

  std::mutex mutex;
  std::condition_variable changed;
  std::vector<std::string> etags;
  std::map<size_t, std::shared_ptr<Cancellation>> in_flight;
  Status failure;
};

MultipartUpload::MultipartUpload(std::shared_ptr<const ObjectStore> store, ObjectName name)
    : store_(std::move(store)), name_(std::move(name)), parts_(std::make_shared<Parts>()) {}

MultipartUpload::~MultipartUpload() {
  if (query_.empty()) return;
  // A part that arrives after the abort would be kept.
  parts_->Fail(Cancelled());
  static_cast<void>(WaitForParts());
  Request request = store_->ObjectRequest("DELETE", name_);
  request.headers.clear();
  request.query = query_;
  request.tidying = true;
  const Status status = store_->Send(std::move(request)).status;
  if (!status.ok() && status.code() != Code::kNotFound) {
    std::fprintf(stderr, "tf_s3e_filesystem: a failed upload (%s) is left open: %s\n",
                 query_.c_str(), status.message().c_str());
  }
}

Status MultipartUpload::Start(const Headers& metadata, const ObjectInfo* base) {
  Request request = store_->ObjectRequest("POST", name_);
  request.query = "uploads=";
  request.document = "InitiateMultipartUploadResult";
  store_->DescribeNewObject(metadata, &request);
  // Completing needs the CRC32 of every part, and not every store gives one for a copied part.
  uses_crc32_ = store_->options().checksums && base == nullptr;
  if (uses_crc32_) request.headers.emplace_back("x-amz-checksum-algorithm", "CRC32");
  const Reply reply = store_->Send(std::move(request));
  RETURN_IF_ERROR(reply.status);
  const std::string_view id = reply.document.Text("UploadId");
  if (id.empty()) {
    return {Code::kInternal, name_.Url() + ": the store gave no upload id"};
  }
  query_ = "uploadId=" + EncodeParameter(id);
  return base == nullptr ? Status() : AddCopy(*base);
}

Status MultipartUpload::AddPart(Body body) {
  const uint64_t weight = std::max<uint64_t>(body.bytes.size(), store_->options().part_size);
  Request request = store_->UploadRequest(name_, std::move(body));
  if (uses_crc32_) {
    crc32s_.push_back(Crc32Checksum(request.body.bytes));
    request.headers.emplace_back("x-amz-checksum-crc32", crc32s_.back());
  } else if (store_->options().checksums) {
    request.headers.emplace_back("content-md5", Base64(Md5(request.body.bytes)));
  }
  return SendPart(std::move(request), weight);
}

Status MultipartUpload::AddCopy(const ObjectInfo& source) {
  const uint64_t part_size = store_->options().part_size;
  uint64_t offset = 0;
  for (const uint64_t size : CopiedPartSizes(source.size, part_size)) {
    Request request = store_->CopyRequest(source, name_);
    request.document = "CopyPartResult";
    // S3 refuses a range on a source of exactly the smallest part's size.
    if (size < source.size) {
      request.headers.emplace_back(
          "x-amz-copy-source-range",
          "bytes=" + std::to_string(offset) + "-" + std::to_string(offset + size - 1));
    }
    RETURN_IF_ERROR(SendPart(std::move(request), part_size));
    offset += size;
  }
  return {};
}

Status MultipartUpload::SendPart(Request request, uint64_t weight) {
  PartGate& gate = store_->gate();
  ForegroundWatch watch;
  while (!gate.TryEnter(weight)) {
    if (watch.Interrupted()) return Cancelled().WithContext(name_.Url());
  }
  std::unique_lock lock(parts_->mutex);
  const size_t index = parts_->etags.size();
  if (parts_->failure.ok() && index == kMostParts) {
    parts_->failure = {Code::kResourceExhausted,
                       name_.Url() + " needs more than S3's 10,000 parts"};
  }
  if (!parts_->failure.ok()) {
    gate.Leave(weight);
    return parts_->failure;
  }
  const auto cancellation = std::make_shared<Cancellation>();
  parts_->etags.emplace_back();
  parts_->in_flight[index] = cancellation;
  lock.unlock();

  request.query = "partNumber=" + std::to_string(index + 1) + "&" + query_;
  SendWithRetries(store_->client(), std::move(request), cancellation,
                  [store = store_, parts = parts_, index, weight](const Reply& reply) {
                    parts->OnReply(index, reply);
                    store->gate().Leave(weight);
                  });
  return {};
}

Status MultipartUpload::WaitForParts() {
  ForegroundWatch watch;
  while (true) {
    std::unique_lock lock(parts_->mutex);
    if (parts_->changed.wait_for(lock, InterruptWatch::kPollInterval,
                                 [&] { return parts_->in_flight.empty(); })) {
      return parts_->failure;
    }
    lock.unlock();
    if (watch.Interrupted()) parts_->Fail(Cancelled().WithContext(name_.Url()));
  }
}

Status MultipartUpload::Complete(std::string* etag) {
  RETURN_IF_ERROR(WaitForParts());
  std::string xml = "<CompleteMultipartUpload>";
  for (size_t i = 0; i < parts_->etags.size(); ++i) {
    xml += "<Part>" + XmlLeaf("PartNumber", std::to_string(i + 1)) +
           XmlLeaf("ETag", parts_->etags[i]) +
           (uses_crc32_ ? XmlLeaf("ChecksumCRC32", crc32s_[i]) : "") + "</Part>";
  }
  Request request = store_->ObjectRequest("POST", name_);
  request.query = query_;
  request.body = Body::Of(xml + "</CompleteMultipartUpload>");
  request.document = "CompleteMultipartUploadResult";
  request.patience = ObjectStore::kWritePatience;
  const Reply reply = store_->Send(std::move(request));
  ObjectInfo object;
  object.etag = reply.document.Text("ETag");
  // An attempt whose reply was lost may have used the upload up.
  const bool done_earlier = reply.attempts > 1 && reply.ErrorCode() == "NoSuchUpload" &&
                            store_->Head(name_, &object).ok() && IsMadeOf(object, PartsDigest());
  if (!done_earlier) RETURN_IF_ERROR(reply.status);
  *etag = object.etag;
  query_.clear();
  return {};
}

std::string MultipartUpload::PartsDigest() const {
  const std::lock_guard lock(parts_->mutex);
  std::string digests;
  for (const std::string& part : parts_->etags) {
    digests += FromHex(BareEtag(part));
  }
  return Md5(digests);
}

bool IsMadeOf(const ObjectInfo& object, const std::string& parts_digest) {
  // Such an ETag is the MD5 of the parts' ETags, a dash and their number.
  const std::string_view found = BareEtag(object.etag);
  return FromHex(found.substr(0, found.find('-'))) == parts_digest;
}

Status CopyObject(const std::shared_ptr<const ObjectStore>& store, const ObjectInfo& source,
                  const ObjectName& target) {
  if (source.size <= store->options().part_size) {
    return store->CopyWhole(source, target);
  }
  // Unlike a whole copy, parts do not bring the metadata along.
  ObjectInfo described;
  RETURN_IF_ERROR(store->Head(source.name, &described));
  MultipartUpload upload(store, target);
  RETURN_IF_ERROR(upload.Start(described.metadata, &source));
  std::string etag;
  return upload.Complete(&etag);
}

}  // namespace s3e
