#include "tf_s3e_filesystem/native/store/multipart_upload.h"

#include <algorithm>
#include <cerrno>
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
#include "tf_s3e_filesystem/native/store/attributes.h"
#include "tf_s3e_filesystem/native/store/part_copy.h"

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
    receipts[index] = {std::string(etag), std::string(reply.Header("x-amz-checksum-crc32"))};
    if (HasEncryption(AttributesOf(reply))) has_kms_key = true;
    in_flight.erase(index);
    changed.notify_all();
  }

  std::mutex mutex;
  std::condition_variable changed;
  struct Receipt {
    std::string etag;
    // Empty from a store that ignores them, and may refuse to be told them again.
    std::string crc32;
  };
  std::vector<Receipt> receipts;
  std::map<size_t, std::shared_ptr<Cancellation>> in_flight;
  Status failure;
  bool has_kms_key = false;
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

Status MultipartUpload::Start(const Headers& metadata, const ObjectInfo& base, PartPlan plan,
                              bool may_relay) {
  // Completing needs the CRC32 of every part, and not every store gives one for a copied part.
  uses_crc32_ = store_->options().checksums && !store_->lacks().crc32 && plan.copied == 0;
  Status created = Create(metadata);
  if (created.code() == Code::kUnimplemented && std::exchange(uses_crc32_, false)) {
    created = Create(metadata);
  }
  RETURN_IF_ERROR(created);
  for (uint64_t offset = 0; offset < plan.copied; offset += plan.part_size) {
    const ByteRange range{offset, std::min(plan.part_size, plan.copied - offset)};
    RETURN_IF_ERROR(SendPart(range.length, store_->lacks().part_copy, [&](const auto&... to) {
      CopyPart({store_, base, range, name_, may_relay}, to...);
    }));
  }
  return {};
}

Status MultipartUpload::Create(const Headers& metadata) {
  Request request = store_->ObjectRequest("POST", name_);
  request.query = "uploads=";
  request.document = "InitiateMultipartUploadResult";
  store_->DescribeNewObject(metadata, &request);
  if (uses_crc32_) request.headers.emplace_back("x-amz-checksum-algorithm", "CRC32");
  const Reply reply = store_->Send(std::move(request));
  RETURN_IF_ERROR(reply.status);
  const std::string_view id = reply.document.Text("UploadId");
  if (id.empty()) {
    return {Code::kInternal, name_.Url() + ": the store gave no upload id"};
  }
  query_ = "uploadId=" + EncodeParameter(id);
  parts_->has_kms_key = HasEncryption(AttributesOf(reply));
  return {};
}

Status MultipartUpload::AddPart(Body body) {
  Request request = store_->UploadRequest(name_, std::move(body));
  store_->AddChecksum(uses_crc32_, &request);
  return SendPart(request.body.bytes.size(), true,
                  [&](const std::string& query, const auto& cancellation, const auto& done) {
                    request.query = query;
                    SendWithRetries(store_->client(), std::move(request), cancellation, done);
                  });
}

Status MultipartUpload::SendPart(uint64_t size, bool held, const Sender& send) {
  const uint64_t weight = std::max(held ? size : 0, store_->options().part_size);
  PartGate& gate = store_->gate();
  ForegroundWatch watch;
  while (!gate.TryEnter(weight)) {
    if (watch.Interrupted()) return Cancelled().WithContext(name_.Url());
  }
  std::unique_lock lock(parts_->mutex);
  const size_t index = count_;
  if (parts_->failure.ok() && index == kMostParts) {
    parts_->failure = {Code::kResourceExhausted,
                       name_.Url() + " needs more than S3's 10,000 parts"};
  }
  if (!parts_->failure.ok()) {
    gate.Leave(weight);
    return parts_->failure;
  }
  const auto cancellation = std::make_shared<Cancellation>();
  parts_->receipts.emplace_back();
  parts_->in_flight[index] = cancellation;
  lock.unlock();

  ++count_;
  size_ += size;
  send("partNumber=" + std::to_string(count_) + "&" + query_, cancellation,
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

Status MultipartUpload::Complete(const Body& last, const Expected& expected, std::string* etag) {
  if (!last.bytes.empty()) RETURN_IF_ERROR(AddPart(last));
  RETURN_IF_ERROR(WaitForParts());
  std::string xml = "<CompleteMultipartUpload>";
  for (size_t i = 0; i < count_; ++i) {
    const auto& [part_etag, crc32] = parts_->receipts[i];
    xml += "<Part>" + XmlLeaf("PartNumber", std::to_string(i + 1)) + XmlLeaf("ETag", part_etag) +
           (uses_crc32_ && !crc32.empty() ? XmlLeaf("ChecksumCRC32", crc32) : "") + "</Part>";
  }
  Request request = store_->ObjectRequest("POST", name_);
  request.query = query_;
  request.body = Body::Of(xml + "</CompleteMultipartUpload>");
  request.document = "CompleteMultipartUploadResult";
  request.patience = ObjectStore::kWritePatience;
  const Reply reply = store_->SendIf(expected, std::move(request));
  ObjectInfo object;
  object.etag = reply.document.Text("ETag");
  bool done = reply.status.ok();
  // An attempt whose reply was lost may have completed the upload.
  if (reply.attempts > 1 &&
      (reply.ErrorCode() == "NoSuchUpload" || reply.status.error_number() == ESTALE) &&
      store_->Head(name_, &object).ok()) {
    done = IsMadeOfParts(object);
    // Some stores make their ETags in another way.
    if (!done && expected && reply.ErrorCode() == "NoSuchUpload") {
      RETURN_IF_ERROR(store_->EndsWith(object, size_ - last.bytes.size(), last.bytes, &done));
    }
  }
  if (!done && reply.ErrorCode() == "InvalidPart" && count_ > kEqualParts) {
    return reply.status.WithContext("a store that wants equal parts needs a larger part_size");
  }
  if (!done) return reply.status;
  *etag = object.etag;
  query_.clear();
  return {};
}

bool MultipartUpload::HasKmsKey() const {
  const std::lock_guard lock(parts_->mutex);
  return parts_->has_kms_key;
}

bool MultipartUpload::IsMadeOfParts(const ObjectInfo& object) const {
  std::string digests;
  for (const auto& receipt : parts_->receipts) digests += FromHex(BareEtag(receipt.etag));
  // Such an ETag is the MD5 of the parts' ETags, a dash and their number.
  const std::string_view found = BareEtag(object.etag);
  return FromHex(found.substr(0, found.find('-'))) == Md5(digests);
}

}  // namespace s3e
