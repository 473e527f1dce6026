#include "tf_s3e_filesystem/native/prefetch/fetch/remote_object.h"

#include <utility>

#include "tf_s3e_filesystem/native/base/etag.h"

namespace s3e {

RemoteObject::RemoteObject(std::shared_ptr<RangeSource> source, ObjectName name,
                           ReadOptions options)
    : source_(std::move(source)),
      name_(std::move(name)),
      url_(name_.Url()),
      options_(std::move(options)) {}

Status RemoteObject::Pin(const ObjectVersion& version) {
  const std::lock_guard lock(pin_mutex_);
  if (!pinned_) {
    version_ = version;
    pinned_ = true;
  }
  // Catches a server that ignores If-Match, too.
  const bool same =
      BareEtag(version.etag) == BareEtag(version_.etag) && version.size == version_.size;
  return same ? Status() : Replaced();
}

Status RemoteObject::Replaced() {
  return {Code::kFailedPrecondition,
          "the object was replaced while it was being read; open it again"};
}

void RemoteObject::Report(const Span& span, tf_ingest::EventKind kind, uint64_t offset,
                          uint64_t bytes, bool failed) const {
  span.End(kind, url_, bytes, static_cast<int64_t>(offset),
           pinned_ ? static_cast<int64_t>(version_.size) : -1, failed);
}

}  // namespace s3e
