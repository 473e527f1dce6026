#include "tf_arrow_ops/native/source/waiting.h"

#include <chrono>

#include "common/reader_table.h"
#include "tf_arrow_ops/native/source/python_host.h"

namespace tf_arrow {
namespace {

thread_local const std::atomic<bool>* work_abandoned = nullptr;

bool MustEnd(int64_t since_ns) {
  if (work_abandoned != nullptr) return *work_abandoned || IsPythonExiting();
  const tf_ingest::ReaderTable* s3 = tf_ingest::FindReaderTable();
  return IsPythonExiting() || (s3 != nullptr && s3->interrupted(since_ns));
}

}  // namespace

void WaitUntil(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
               const std::function<bool()>& is_done) {
  if (is_done()) return;
  const std::chrono::nanoseconds since = std::chrono::steady_clock::now().time_since_epoch();
  while (!changed.wait_for(lock, std::chrono::milliseconds(50), is_done)) {
    lock.unlock();
    if (MustEnd(since.count())) Fail(Code::kCancelled, "the read was interrupted");
    lock.lock();
  }
}

InBackground::InBackground(const std::atomic<bool>& abandoned) { work_abandoned = &abandoned; }
InBackground::~InBackground() { work_abandoned = nullptr; }

}  // namespace tf_arrow
