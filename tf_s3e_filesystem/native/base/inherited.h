// State that a forked child takes over from its parent.

#ifndef TF_S3E_FILESYSTEM_NATIVE_BASE_INHERITED_H_
#define TF_S3E_FILESYSTEM_NATIVE_BASE_INHERITED_H_

#include <pthread.h>

#include <mutex>

namespace s3e {

// The process's one T, locked for as long as this object lives. A fork waits for the lock, so hold
// it briefly and take no other. The T is never destroyed, as threads may use it during exit.
template <typename T>
class Inherited {
 public:
  T* operator->() const { return &Instance().value; }

 private:
  struct Slot {
    Slot() {
      const auto unlock = [] { Instance().mutex.unlock(); };
      pthread_atfork([] { Instance().mutex.lock(); }, unlock, unlock);
    }
    std::mutex mutex;
    T value;
  };

  static Slot& Instance() {
    static auto* const slot = new Slot;
    return *slot;
  }

  const std::lock_guard<std::mutex> lock_{Instance().mutex};
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_BASE_INHERITED_H_
