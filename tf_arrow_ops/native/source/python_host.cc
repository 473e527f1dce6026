#include "tf_arrow_ops/native/source/python_host.h"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <thread>

namespace tf_arrow {
namespace {

using tf_ingest::EntryPoint;
using tf_ingest::Value;

std::atomic<EntryPoint> current_host{nullptr};
std::atomic<bool> exiting{false};
std::atomic<int> visitors{0};

// A child has none of the threads that were inside, and must not wait for them at its exit.
[[maybe_unused]] const int kForgetOnFork = pthread_atfork(nullptr, nullptr, [] { visitors = 0; });

class Visit {
 public:
  Visit() {
    ++visitors;
    host_ = current_host;
  }
  ~Visit() { --visitors; }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;

  EntryPoint host() const { return host_; }

 private:
  EntryPoint host_;
};

Value Ask(const char* function, Value::Fields arguments) {
  const Visit visit;
  if (visit.host() == nullptr) {
    Fail(Code::kCancelled, "reading it needs a running Python that has imported tf_arrow_ops");
  }
  arguments.emplace_back("function", function);
  return tf_ingest::Ask(visit.host(), Value::Record(std::move(arguments)));
}

}  // namespace

void SetPythonHost(EntryPoint host) {
  current_host = host;
  exiting = host == nullptr;
  while (host == nullptr && visitors > 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

bool IsPythonExiting() { return exiting; }

void WarnInPython(const std::string& message) { Ask("warn", {{"message", message}}); }

void ReadRangeInPython(const std::string& path, Range range, char* out) {
  Ask("read_range", {{"path", path},
                     {"offset", range.offset},
                     {"length", range.length},
                     {"out", Value::Address(out)}});
}

std::shared_ptr<const ArrowArray> ReadBatchInPython(const Value& file, const Value& batch,
                                                    int64_t& bytes) {
  const std::shared_ptr<ArrowArray> result(new ArrowArray(), [](ArrowArray* array) {
    const Visit visit;  // Releasing memory that NumPy owns takes the GIL.
    if (visit.host() != nullptr && array->release != nullptr) array->release(array);
    delete array;
  });
  bytes =
      Ask("read_batch", {{"file", file}, {"batch", batch}, {"out", Value::Address(result.get())}})
          .integer(0);
  if (result->release == nullptr) Fail(Code::kInternal, "Python handed over no batch");
  return result;
}

}  // namespace tf_arrow
