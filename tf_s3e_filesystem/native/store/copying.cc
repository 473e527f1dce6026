#include "tf_s3e_filesystem/native/store/copying.h"

#include <string>
#include <utility>

#include "tf_s3e_filesystem/native/store/attributes.h"
#include "tf_s3e_filesystem/native/store/multipart_upload.h"
#include "tf_s3e_filesystem/native/store/part_plan.h"

namespace s3e {
namespace {

Status CopyWhole(const ObjectStore& store, const ObjectInfo& source, const ObjectName& target) {
  Request request = store.CopyRequest(source, target);
  request.document = "CopyObjectResult";
  store.DescribeNewObject(LeftBehindByCopy(source.metadata), &request);
  return store.Send(std::move(request)).status;
}

Status CopyInParts(const std::shared_ptr<const ObjectStore>& store, ObjectInfo source,
                   const ObjectName& target) {
  RETURN_IF_ERROR(store->FetchTags(&source));
  MultipartUpload upload(store, target);
  RETURN_IF_ERROR(upload.Start(source.metadata, source,
                               PlanCopy(source.size, store->options().part_size),
                               /*may_relay=*/source.size > kLargestPart));
  RETURN_IF_ERROR(upload.WaitForParts());
  RETURN_IF_ERROR(store->Check(source.name, source.etag));
  std::string etag;
  return upload.Complete({}, kAnything, &etag);
}

}  // namespace

Status CopyObject(const std::shared_ptr<const ObjectStore>& store, ObjectInfo source,
                  const ObjectName& target) {
  // Another bucket may be in a region or an account that cannot use the source's key.
  if (source.name.bucket != target.bucket && !store->options().encryption_headers.empty()) {
    DropEncryption(&source.metadata);
  }
  const bool fits_one_request = source.size <= kLargestPart;
  if (source.size > store->options().part_size && !(fits_one_request && store->lacks().part_copy)) {
    Status status = CopyInParts(store, source, target);
    if (status.code() != Code::kUnimplemented || !fits_one_request) return status;
  }
  return CopyWhole(*store, source, target);
}

}  // namespace s3e
