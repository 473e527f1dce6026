#ifndef TF_ARROW_OPS_NATIVE_SOURCE_TRANSFER_H_
#define TF_ARROW_OPS_NATIVE_SOURCE_TRANSFER_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "common/reader_table.h"
#include "tf_arrow_ops/native/source/open.h"

namespace tf_arrow {

// Throws unless the S3 library is loaded.
const tf_ingest::ReaderTable& S3Table();

// One range on its way from S3 into new memory. No thread waits for it. Thread-safe.
class Transfer {
 public:
  // Lower priorities go first.
  Transfer(const FileVersion& file, Range range, int64_t priority);
  ~Transfer();  // Cancels it.
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  // False if it is done. Otherwise `wake` is called then, on any thread, and must not wait.
  bool WakeWhenDone(std::function<void()> wake);
  // Waits, and throws its failure.
  Bytes Take();

 private:
  struct State;
  std::shared_ptr<State> state_;
  uint64_t number_ = 0;
};

// Tells the tracer that this thread took a range of an object, and has waited since `start_ns`.
void TraceS3Read(const FileVersion& file, Range range, int64_t start_ns, bool waited);

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_SOURCE_TRANSFER_H_
