// A member that a forked child must not share with its parent.

#ifndef TF_S3E_FILESYSTEM_NATIVE_BASE_PROCESS_LOCAL_H_
#define TF_S3E_FILESYSTEM_NATIVE_BASE_PROCESS_LOCAL_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

#include "tf_s3e_filesystem/native/base/per_process.h"

namespace s3e {

// A T made once in each process, on first use. A child leaks the parent's, whose threads are gone
// and whose locks may be held for ever.
template <typename T>
class ProcessLocal {
 public:
  ProcessLocal() = default;
  ProcessLocal(const ProcessLocal&) = delete;
  ProcessLocal& operator=(const ProcessLocal&) = delete;
  ~ProcessLocal() {
    if (Slot* slot = slot_.load(); IsCurrent(slot)) delete slot;
  }

  // `arguments` go to T's constructor.
  template <typename... Arguments>
  T& Get(const Arguments&... arguments) {
    Slot* slot = slot_.load();
    while (!IsCurrent(slot)) {
      auto fresh = std::make_unique<Slot>();
      if (slot_.compare_exchange_strong(slot, fresh.get())) slot = fresh.release();
    }
    const std::lock_guard lock(slot->mutex);
    if (!slot->value) slot->value.emplace(arguments...);
    return *slot->value;
  }

 private:
  struct Slot {
    uint64_t generation = ForkGeneration();
    std::mutex mutex;
    std::optional<T> value;
  };

  static bool IsCurrent(const Slot* slot) {
    return slot != nullptr && slot->generation == ForkGeneration();
  }

  std::atomic<Slot*> slot_{nullptr};
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_BASE_PROCESS_LOCAL_H_
