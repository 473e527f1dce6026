#include "tf_s3e_filesystem/native/store/part_copy.h"

#include <utility>

#include "tf_s3e_filesystem/native/client/retrying.h"

namespace s3e {
namespace {

void Relay(const PartCopy& copy, const std::string& query,
           const std::shared_ptr<Cancellation>& cancellation, const ReplyHandler& done) {
  const auto upload = [=](Reply reply) {
    if (!reply.status.ok()) return done(std::move(reply));
    if (reply.body.size() != copy.range.length) {
      return done(Reply::Failure(Changed(copy.source.name)));
    }
    Request request = copy.store->UploadRequest(copy.target, Body::Of(std::move(reply.body)));
    request.query = query;
    copy.store->AddChecksum(false, &request);
    SendWithRetries(copy.store->client(), std::move(request), cancellation, done);
  };
  SendWithRetries(copy.store->client(), copy.store->RangeRequest(copy.source, copy.range),
                  cancellation, upload);
}

}  // namespace

void CopyPart(const PartCopy& copy, const std::string& query,
              const std::shared_ptr<Cancellation>& cancellation, const ReplyHandler& done) {
  if (copy.store->lacks().part_copy) {
    if (copy.may_relay) return Relay(copy, query, cancellation, done);
    return done(Reply::Failure({Code::kUnimplemented, "the store cannot copy a part"}));
  }
  const bool conditional = !copy.store->lacks().conditional_part_copy;
  ObjectInfo source{copy.source.name, copy.source.size, conditional ? copy.source.etag : ""};
  Request request = copy.store->CopyRequest(source, copy.target);
  request.query = query;
  request.document = "CopyPartResult";
  // S3 refuses a range on a source of exactly the smallest part's size.
  if (copy.range.length < source.size) {
    request.headers.emplace_back("x-amz-copy-source-range", RangeText(copy.range));
  }
  SendWithRetries(copy.store->client(), std::move(request), cancellation, [=](Reply reply) {
    if (reply.status.code() != Code::kUnimplemented) return done(std::move(reply));
    Lacks& lacks = copy.store->lacks();
    (conditional ? lacks.conditional_part_copy : lacks.part_copy) = true;
    CopyPart(copy, query, cancellation, done);
  });
}

}  // namespace s3e
