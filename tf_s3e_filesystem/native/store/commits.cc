#include "tf_s3e_filesystem/native/store/commits.h"

#include <cerrno>
#include <random>

namespace s3e {
namespace {

std::string UniqueText() {
  std::random_device random;
  return std::to_string(random()) + "-" + std::to_string(random()) + "-" + std::to_string(random());
}

}  // namespace

Status Commit(const ObjectStore& store, const ObjectName& name, const std::string& bytes) {
  // Tells an attempt whose reply was lost from a rival's write of the same bytes.
  const Headers mark = {{"x-amz-meta-s3e-commit", UniqueText()}};
  const Expected absent = std::string();
  std::string etag;
  Status status = store.Put(name, Body::Of(bytes), mark, absent, &etag);
  if (status.error_number() != ESTALE) return status;
  return {Code::kAlreadyExists, name.Url() + ": File exists"};
}

Status ProbeConditions(const ObjectStore& store, const std::string& bucket,
                       const std::string& prefix, bool* honoured) {
  const ObjectName name{bucket, prefix + ".probe-" + UniqueText()};
  std::string etag;
  RETURN_IF_ERROR(store.Put(name, {}, {}, kAnything, &etag));
  Request request = store.UploadRequest(name, {});
  store.DescribeNewObject({ConditionHeader("")}, &request);
  Status status = store.Send(std::move(request)).status;
  *honoured = status.code() == Code::kFailedPrecondition;
  if (*honoured || status.code() == Code::kUnimplemented) status = Status();
  // A role that may not delete can still commit.
  const Status deleted = store.Delete(name);
  return !status.ok() || deleted.code() == Code::kPermissionDenied ? status : deleted;
}

}  // namespace s3e
