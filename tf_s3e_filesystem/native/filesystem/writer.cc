#include "tf_s3e_filesystem/native/filesystem/writer.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "tf_s3e_filesystem/native/base/per_process.h"
#include "tf_s3e_filesystem/native/base/statistics.h"
#include "tf_s3e_filesystem/native/filesystem/event_file_reader.h"
#include "tf_s3e_filesystem/native/filesystem/lookup.h"
#include "tf_s3e_filesystem/native/filesystem/lost_writes.h"

namespace s3e {
namespace {

std::string_view LastBytes(std::string_view bytes, size_t count) {
  return bytes.substr(bytes.size() - std::min(count, bytes.size()));
}

// As the C library does for a local file. Python frees most objects before, but not all.
void CloseOpenFilesAtExit() {
  [[maybe_unused]] static const int registered =
      std::atexit([] { VisitAllOpenFiles([](Writer& writer) { writer.CloseUnattended(); }); });
}

}  // namespace

Status Writer::Open(std::shared_ptr<const ObjectStore> store, const Path& path, WriteMode mode,
                    std::unique_ptr<Writer>* writer) {
  if (!path.CanBeFile()) return IsAFolder(path);
  auto opened = std::make_unique<Writer>(std::move(store), path.Object(), mode);
  if (mode != WriteMode::kReplace) {
    RETURN_IF_ERROR(opened->Guarded([&] { return opened->Prepare(path); }));
    CloseOpenFilesAtExit();
  }
  *writer = std::move(opened);
  return {};
}

Writer::Writer(std::shared_ptr<const ObjectStore> store, ObjectName name, WriteMode mode)
    : store_(std::move(store)),
      url_(name.Url()),
      mode_(mode),
      generation_(ForkGeneration()),
      base_{std::move(name)},
      plan_{0, store_->options().part_size} {}

Writer::~Writer() {
  if (generation_ != ForkGeneration()) {
    // Destroying them would abort the parent's upload, and take a lock that may be held for ever.
    [[maybe_unused]] const MultipartUpload* upload = upload_.release();
    [[maybe_unused]] const OpenFile* listed = listed_.release();
    return;
  }
  CloseUnattended();
  listed_.reset();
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
  if (!failure_.ok()) Release();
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
    const bool all_here = !upload_;
    Status status = Commit();
    const bool passing = status.code() == Code::kUnavailable || status.code() == Code::kCancelled;
    if (!passing || !all_here) return status;
    // A later Flush or Close can make up for this one.
    if (expected_) doubtful_sizes_.push_back(size_);
    upload_.reset();
    outage = std::move(status);
    return Status();
  }));
  return outage;
}

Status Writer::Close() {
  Status status = Guarded([&] { return Finish(); });
  // TensorFlow ignores the outcome when it closes an event file.
  if (!status.ok() && mode_ != WriteMode::kReplace && generation_ == ForkGeneration() &&
      IsEventFile(url_)) {
    ReportLostWrite(status.message());
  }
  return status;
}

void Writer::CloseUnattended() {
  // A failure from before has been returned to a caller.
  static_cast<void>(Guarded([&] {
    Status status = Caught([&] { return Finish(); });
    if (!status.ok()) ReportLostWrite(status.message());
    return status;
  }));
}

void Writer::Abort() {
  static_cast<void>(Guarded([&] { return Status(Code::kCancelled, url_ + " was abandoned"); }));
}

void Writer::OnDeleted() {
  const std::lock_guard lock(mutex_);
  deleted_ = true;
  Release();
}

Status Writer::OnRenamed(const ObjectName& name) {
  return Guarded([&] {
    ObjectInfo moved;
    RETURN_IF_ERROR(store_->Head(name, &moved));
    if (moved.size != base_.size) return Changed(name);
    base_.name = name;
    Continue(moved.size, moved.etag);
    return Status();
  });
}

Status Writer::Prepare(const Path& path) {
  Entry entry;
  const Status looked_up = LookupTarget(*store_, path, &entry);
  // The right to write a key does not imply the right to look at it.
  if (mode_ == WriteMode::kAppend || looked_up.code() != Code::kPermissionDenied) {
    RETURN_IF_ERROR(looked_up);
  }
  if (entry.kind == Kind::kFolder) return IsAFolder(path);
  // Another writer of this process may have it open, and not yet stored.
  const bool stored = entry.object.size > 0 || !entry.object.etag.empty();
  if (mode_ == WriteMode::kAppend) expected_ = stored ? entry.object.etag : "";
  if (mode_ == WriteMode::kAppend && stored) {
    base_ = std::move(entry.object);
    size_ = base_.size;
    dirty_ = false;
    plan_ = PlanAppend(base_.size, store_->options().part_size);
    RETURN_IF_ERROR(store_->FetchTags(&base_));
    RETURN_IF_ERROR(store_->ReadEnd(base_, plan_.copied, buffer_.get()));
  }
  listed_ = std::make_unique<OpenFile>(this, *store_, base_.name, stored);
  return {};
}

Status Writer::Buffer(std::string_view bytes) {
  if (closed_) return {Code::kFailedPrecondition, url_ + " is closed"};
  if (deleted_) {
    size_ += bytes.size();
    return {};
  }
  while (!bytes.empty()) {
    const uint64_t part_size = StreamedPartSize(plan_.part_size, upload_ ? upload_->parts() : 0);
    // A full buffer waits for a further byte, as the file may end with it.
    if (buffer_->size() == part_size) {
      RETURN_IF_ERROR(StartUpload());
      const auto part = std::exchange(buffer_, std::make_shared<std::string>());
      end_of_last_part_ = LastBytes(*part, kMostParts);
      RETURN_IF_ERROR(upload_->AddPart({part, *part}));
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

Status Writer::StartUpload() {
  if (upload_) return {};
  RETURN_IF_ERROR(SettleDoubt());
  upload_ = std::make_unique<MultipartUpload>(store_, base_.name);
  return upload_->Start(base_.metadata, base_, plan_, /*may_relay=*/true);
}

// If the store holds what a doubtful flush sent, that is the version to continue. It starts with
// the same bytes as the one before, so the plan and the buffer stay right.
Status Writer::SettleDoubt() {
  if (doubtful_sizes_.empty()) return {};
  ObjectInfo found;
  const Status looked = store_->Head(base_.name, &found);
  if (looked.code() != Code::kNotFound) RETURN_IF_ERROR(looked);
  bool ours = looked.ok() && found.etag != expected_ &&
              std::count(doubtful_sizes_.begin(), doubtful_sizes_.end(), found.size) > 0;
  if (ours) {
    const auto sent = std::string_view(*buffer_).substr(0, found.size - plan_.copied);
    RETURN_IF_ERROR(store_->EndsWith(found, plan_.copied, sent, &ours));
  }
  if (ours) Continue(found.size, found.etag);
  doubtful_sizes_.clear();
  return {};
}

void Writer::Continue(uint64_t size, const std::string& etag) {
  base_.size = size;
  base_.etag = etag;
  expected_ = etag;
  if (listed_) listed_->Stored(base_.name);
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
  std::string etag;
  if (upload_ || plan_.copied > 0) {
    RETURN_IF_ERROR(StartUpload());
    RETURN_IF_ERROR(upload_->Complete({buffer_, *buffer_}, expected_, &etag));
    upload_.reset();
  } else {
    RETURN_IF_ERROR(PutWhole(&etag));
  }
  dirty_ = false;
  Continue(size_, etag);
  plan_ = PlanAppend(size_, store_->options().part_size);
  if (plan_.copied > 0) {
    const std::string end = end_of_last_part_.append(LastBytes(*buffer_, kMostParts));
    buffer_ = std::make_shared<std::string>(LastBytes(end, size_ - plan_.copied));
  }
  end_of_last_part_.clear();
  return {};
}

Status Writer::PutWhole(std::string* etag) {
  RETURN_IF_ERROR(SettleDoubt());
  const Body body{buffer_, *buffer_};
  Status status = store_->Put(base_.name, body, base_.metadata, expected_, etag);
  // A condition needs the right to read, which a file that was not opened to append does not.
  if (expected_ && mode_ != WriteMode::kAppend && status.code() == Code::kPermissionDenied) {
    return store_->Put(base_.name, body, base_.metadata, kAnything, etag);
  }
  return status;
}

Status Writer::Finish() {
  closed_ = true;
  RETURN_IF_ERROR(Commit());
  Release();
  return {};
}

void Writer::Release() {
  dirty_ = false;
  upload_.reset();
  buffer_.reset();
  if (listed_) listed_->Withdraw();
}

}  // namespace s3e
