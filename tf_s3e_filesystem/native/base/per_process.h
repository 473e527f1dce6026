// State that a forked child must not share with its parent.

#ifndef TF_S3E_FILESYSTEM_NATIVE_BASE_PER_PROCESS_H_
#define TF_S3E_FILESYSTEM_NATIVE_BASE_PER_PROCESS_H_

#include <atomic>
#include <cstdint>
#include <memory>

namespace s3e {

// Grows by one in each forked child.
uint64_t ForkGeneration();

// This process's one T. It is never destroyed: threads may use it during exit,
// and a child cannot touch its parent's, whose locks may be held for good.
// Racing first calls may each construct a T, so that must have no side effect.
template <typename T>
T& PerProcess() {
  struct Slot {
    uint64_t generation = ForkGeneration();
    T value;
  };
  static std::atomic<Slot*> current{nullptr};
  Slot* slot = current.load(std::memory_order_acquire);
  while (slot == nullptr || slot->generation != ForkGeneration()) {
    auto fresh = std::make_unique<Slot>();
    if (current.compare_exchange_strong(slot, fresh.get())) {
      slot = fresh.release();
    }
  }
  return slot->value;
}

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_BASE_PER_PROCESS_H_
