#ifndef TF_ARROW_OPS_NATIVE_SOURCE_DEFERRED_FILE_H_
#define TF_ARROW_OPS_NATIVE_SOURCE_DEFERRED_FILE_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "tf_arrow_ops/native/source/open.h"

namespace tf_arrow {

// Thrown in place of waiting. It is no std::exception, so nothing takes it for a failure.
struct NotYet {};

// A file as one task sees it, so that code which reads and decodes in turn needs no thread to wait
// for S3. A read that would wait starts its transfers and throws NotYet. The task is woken and runs
// again from its start, and this time the bytes are there. Not thread-safe.
class DeferredFile final : public ByteSource {
 public:
  DeferredFile(std::shared_ptr<const StoredFile> file, int64_t priority,
               std::function<void()> wake);

  int64_t size() const override { return file_->size(); }
  bool remote() const override { return file_->remote(); }
  std::string Identity() const { return file_->Identity(); }

  // Reads a range in one piece, from which the reads inside it are then served.
  void Hold(Range range);
  // The ranges that came from S3.
  std::vector<Range> Transferred() const;

 private:
  struct Held {
    Range range;
    std::shared_ptr<Transfer> transfer;  // Or else `bytes`.
    Bytes bytes;
  };

  std::vector<Bytes> Fetch(const std::vector<Range>& ranges, bool is_metadata) const override;
  const Held* Find(Range range) const;

  const std::shared_ptr<const StoredFile> file_;
  const int64_t priority_;
  const std::function<void()> wake_;
  mutable std::map<int64_t, Held> held_;  // By offset.
};

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_SOURCE_DEFERRED_FILE_H_
