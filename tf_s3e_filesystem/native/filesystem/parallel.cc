#include "tf_s3e_filesystem/native/filesystem/parallel.h"

#include <algorithm>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "tf_s3e_filesystem/native/base/cancellation.h"
#include "tf_s3e_filesystem/native/base/interruption.h"

namespace s3e {

Status ParallelFor(size_t count, const std::function<Status(size_t)>& task) {
  constexpr size_t kWidth = 32;
  std::mutex mutex;
  size_t next = 0;
  Status failure;
  const auto work = [&] {
    ForegroundWatch watch;
    std::unique_lock lock(mutex);
    while (failure.ok() && next < count) {
      const size_t index = next++;
      lock.unlock();
      Status status;
      try {
        status = watch.Interrupted() ? Cancelled() : task(index);
      } catch (const std::bad_alloc&) {
        status = {Code::kResourceExhausted, "out of memory"};
      }
      lock.lock();
      if (failure.ok()) failure = status;
    }
  };
  std::vector<std::thread> threads;
  for (size_t i = 1; i < std::min(count, kWidth); ++i) {
    try {
      threads.emplace_back(work);
    } catch (const std::system_error&) {
      break;  // The threads that there are do all the work.
    }
  }
  work();
  for (std::thread& thread : threads) thread.join();
  return failure;
}

}  // namespace s3e
