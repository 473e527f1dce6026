#include "tf_s3e_filesystem/native/filesystem/writer.h"

#include <cstdio>
#include <utility>

#include "tf_s3e_filesystem/native/base/per_process.h"
#include "tf_s3e_filesystem/native/base/statistics.h"
#include "tf_s3e_filesystem/native/filesystem/lookup.h"
#include "tf_s3e_filesystem/native/store/part_plan.h"

namespace s3e {

Status Writer::Open(std::shared_ptr<const ObjectStore> store, const Path& path, WriteMode mode,
                    std::unique_ptr<Writer>* writer) {
  if (!path.CanBeFile()) return IsAFolder(path);
  auto opened = std::make_unique<Writer>(std::move(store), path.Object());
  if (mode != WriteMode::kReplace) {
    RETURN_IF_ERROR(opened->Guarded([&] { return opened->Prepare(path, mode); }));
  }
  *writer = std::move(opened);
  return {};
}

Writer::Writer(std::shared_ptr<const ObjectStore> store, ObjectName name)
    : store_(std::move(store)),
      url_(name.Url()),
      generation_(ForkGeneration()),
      buffer_(std::make_shared<std::string>()) {
  base_.name = std::move(name);
}

Writer::~Writer() {
  if (generation_ != ForkGeneration()) {
    // Destroying it would abort the parent's upload.
    [[maybe_unused]] const MultipartUpload* leaked = upload_.release();
  } else if (!closed_ && failure_.ok()) {
    if (const Status status = Close(); !status.ok()) {
      std::fprintf(stderr,
                   "tf_s3e_filesystem: a file that was never closed could not "
                   "be written: %s\n",
                   status.message().c_str());
    }
  }
}

template <typename Operation>
Status Writer::Guarded(Operation operation) {
  if (generation_ != ForkGeneration()) {
    return {Code::kFailedPrecondition, url_ + " was opened for writing by the parent process"};
  }
  const std::lock_guard lock(mutex_);
  if (!failure_.ok()) return failure_;
  try {
    failure_ = operation();
  } catch (const std::bad_alloc&) {
    failure_ = {Code::kResourceExhausted, url_ + ": no memory for a part of the upload"};
  }
  if (!failure_.ok()) Discard();
  return failure_;
}

Status Writer::Append(std::string_view bytes) {
  const Span span;
  const auto offset = static_cast<int64_t>(size_);
  Status status = Guarded([&] { return Buffer(bytes); });
  span.End(tf_ingest::EventKind::kS3Write, url_, status.ok() ? bytes.size() : 0, offset, -1,
           !status.ok());
  return status;
}

Status Writer::Flush() {
  Status outage;
  RETURN_IF_ERROR(Guarded([&] {
    const auto unsent = upload_ ? nullptr : buffer_;
    Status status = Commit();
    const bool passing = status.code() == Code::kUnavailable || status.code() == Code::kCancelled;
    if (!passing || !unsent) return status;
    // Every unflushed byte is still here, so a later Flush or Close can make up for this one.
    if (upload_) doubt_ = {upload_->PartsDigest(), size_};
    upload_.reset();
    parts_sent_ = 0;
    buffer_ = unsent;
    outage = std::move(status);
    return Status();
  }));
  return outage;
}

Status Writer::Close() {
  return Guarded([&] {
    closed_ = true;
    const Status status = Commit();
    buffer_ = std::make_shared<std::string>();
    return status;
  });
}

void Writer::Abort() {
  static_cast<void>(Guarded([&] { return Status(Code::kCancelled, url_ + " was abandoned"); }));
}

Status Writer::Prepare(const Path& path, WriteMode mode) {
  Entry entry;
  const Status looked_up = LookupTarget(*store_, path, &entry);
  // The right to write a key does not imply the right to look at it.
  if (mode == WriteMode::kAppend || looked_up.code() != Code::kPermissionDenied) {
    RETURN_IF_ERROR(looked_up);
  }
  if (entry.kind == Kind::kFolder) return IsAFolder(path);
  if (entry.kind == Kind::kMissing) {
    const Status created = store_->Put(base_.name, {}, {}, "", &base_.etag);
    placeholder_ = created.ok();
    dirty_ = !placeholder_;
    // A store with no conditional PUT shows the file at its first flush.
    if (created.code() == Code::kUnimplemented) return {};
    if (created.code() != Code::kFailedPrecondition) return created;
    // Another writer was quicker, and an append must keep its bytes.
    if (mode == WriteMode::kAppend) RETURN_IF_ERROR(store_->Head(base_.name, &entry.object));
  }
  if (mode != WriteMode::kAppend) return {};
  dirty_ = false;
  size_ = entry.object.size;
  base_ = entry.object;
  if (base_.size >= kSmallestPart) return {};
  base_.size = 0;
  return store_->ReadEnd(entry.object, 0, buffer_.get());
}

Status Writer::Buffer(std::string_view bytes) {
  if (closed_) {
    return {Code::kFailedPrecondition, url_ + " is closed"};
  }
  while (!bytes.empty()) {
    const uint64_t part_size = StreamedPartSize(store_->options().part_size, parts_sent_);
    // A full buffer waits for a further byte, as the file may end with it.
    if (buffer_->size() == part_size) {
      RETURN_IF_ERROR(doubt_ ? SettleDoubt() : SendBuffer());
      continue;
    }
    const std::string_view piece = bytes.substr(0, part_size - buffer_->size());
    // Small files stay small; large ones are not moved at every doubling.
    constexpr size_t kSmallBuffer = size_t{256} << 10;
    if (size_ + piece.size() > kSmallBuffer) buffer_->reserve(part_size);
    buffer_->append(piece);
    bytes.remove_prefix(piece.size());
    size_ += piece.size();
    dirty_ = true;
  }
  return {};
}

Status Writer::SendBuffer() {
  if (!upload_) {
    upload_ = std::make_unique<MultipartUpload>(store_, base_.name);
    RETURN_IF_ERROR(upload_->Start(base_.metadata, base_.size > 0 ? &base_ : nullptr));
  }
  ++parts_sent_;
  const auto part = std::exchange(buffer_, std::make_shared<std::string>());
  return upload_->AddPart({part, *part});
}

// Continues from the doubtful flush's object if that is what the store holds.
Status Writer::SettleDoubt() {
  ObjectInfo object;
  RETURN_IF_ERROR(store_->Head(base_.name, &object));
  if (object.size == doubt_->size && IsMadeOf(object, doubt_->parts_digest)) {
    buffer_->erase(0, object.size - base_.size);
    base_.size = object.size;
    base_.etag = object.etag;
  }
  doubt_.reset();
  return {};
}

Status Writer::Commit() {
  if (!dirty_) return {};
  // The bytes were counted as they were written, so only the wait is left to report.
  const Span span;
  Status status = Publish();
  span.End(tf_ingest::EventKind::kS3Lookup, url_, 0, -1, static_cast<int64_t>(size_), !status.ok());
  return status;
}

Status Writer::Publish() {
  if (doubt_) RETURN_IF_ERROR(SettleDoubt());
  if (!upload_ && base_.size == 0) {
    RETURN_IF_ERROR(
        store_->Put(base_.name, {buffer_, *buffer_}, base_.metadata, kAnything, &base_.etag));
  } else if (size_ > base_.size) {
    RETURN_IF_ERROR(SendBuffer());
    RETURN_IF_ERROR(upload_->Complete(&base_.etag));
    upload_.reset();
    parts_sent_ = 0;
  }
  dirty_ = placeholder_ = false;
  if (size_ >= kSmallestPart) {
    base_.size = size_;
    buffer_ = std::make_shared<std::string>();
  }
  return {};
}

void Writer::Discard() {
  upload_.reset();
  buffer_.reset();
  // An empty file must not pass for the one that failed. A store that cannot be
  // reached keeps it, and the caller has the failure to go by.
  ObjectInfo object;
  if (placeholder_ && store_->Head(base_.name, &object).ok() && object.size == 0) {
    static_cast<void>(store_->Delete(base_.name));
  }
}

}  // namespace s3e
