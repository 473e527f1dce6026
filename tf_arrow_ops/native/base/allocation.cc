#include "tf_arrow_ops/native/base/allocation.h"

#include <sys/mman.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <new>

namespace tf_arrow {
namespace {

constexpr size_t kLargestMapping = size_t{1} << 47;
constexpr size_t kPoolBytes = size_t{256} << 20;
constexpr size_t kHugePageBytes = size_t{2} << 20;
constexpr size_t kSlots = 128;
// A mapping starts on a page, which leaves the low bits of its address for its size class.
constexpr uintptr_t kClassMask = 0xfff;

// Eight classes to each power of two, so that batches of nearly the same size share blocks.
size_t SizeOfClass(uintptr_t size_class) { return (8 + size_class % 8) << (size_class / 8); }

uintptr_t ClassFor(size_t size) {
  const uintptr_t shift = 60 - __builtin_clzll(size - 1);
  return 8 * shift + ((size - 1) >> shift) - 7;
}

// Each is zero, or a freed block's address and class.
std::atomic<uintptr_t> slots[kSlots];
std::atomic<size_t> next_slot{0};
std::atomic<size_t> pooled_bytes{0};

// A giant, such as a large row group, would empty the pool or not fit it. While one is in use
// another is likely to follow, so for that long the last one to be freed is kept here.
std::atomic<uintptr_t> spare_giant{0};
std::atomic<int64_t> giants_in_use{0};

void* AddressOf(uintptr_t block) { return reinterpret_cast<void*>(block & ~kClassMask); }
size_t SizeOf(uintptr_t block) { return block == 0 ? 0 : SizeOfClass(block & kClassMask); }
bool IsGiant(size_t size) { return size > kPoolBytes / 2; }

void Unmap(uintptr_t block) {
  if (block != 0) munmap(AddressOf(block), SizeOf(block));
}

void Discard(uintptr_t block) {
  pooled_bytes -= SizeOf(block);
  Unmap(block);
}

// Slots are overwritten in turn, so blocks of a size that nobody wants any more do not stay.
void Release(uintptr_t block) {
  if (IsGiant(SizeOf(block))) {
    Unmap(spare_giant.exchange(block));
    if (--giants_in_use == 0) Unmap(spare_giant.exchange(0));
    return;
  }
  const bool fits = (pooled_bytes += SizeOf(block)) <= kPoolBytes;
  Discard(slots[next_slot++ % kSlots].exchange(fits ? block : 0));
  if (!fits) Discard(block);
}

// Zero if there is none.
uintptr_t Reuse(uintptr_t size_class) {
  if (IsGiant(SizeOfClass(size_class))) {
    const uintptr_t block = spare_giant.exchange(0);
    if ((block & kClassMask) == size_class) return block;
    Unmap(block);
    return 0;
  }
  for (auto& slot : slots) {
    uintptr_t block = slot.load(std::memory_order_relaxed);
    if ((block & kClassMask) == size_class && slot.compare_exchange_strong(block, 0)) {
      pooled_bytes -= SizeOf(block);
      return block;
    }
  }
  return 0;
}

uintptr_t Acquire(uintptr_t size_class) {
  if (const uintptr_t block = Reuse(size_class)) return block;
  const size_t size = SizeOfClass(size_class);
  // Large pages spare most faults, and a shuffle most misses of the TLB. They must be aligned.
  const size_t slack = size >= kHugePageBytes ? kHugePageBytes : 0;
  void* mapped =
      mmap(nullptr, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  char* address = static_cast<char*>(mapped);
  if (slack > 0) {
    const size_t lead = -reinterpret_cast<uintptr_t>(mapped) % kHugePageBytes;
    if (lead > 0) munmap(address, lead);
    address += lead;
    munmap(address + size, slack - lead);
    madvise(address, size, MADV_HUGEPAGE);
  }
  return reinterpret_cast<uintptr_t>(address) | size_class;
}

}  // namespace

std::shared_ptr<void> Allocate(size_t size) {
  if (size > kLargestMapping) throw std::bad_alloc();
  if (size >= kSmallestMapping) {
    const uintptr_t block = Acquire(ClassFor(size));
    if (IsGiant(SizeOf(block))) ++giants_in_use;
    return {AddressOf(block), [block](void*) { Release(block); }};
  }
  std::shared_ptr<void> memory(std::malloc(size), &std::free);
  if (!memory) throw std::bad_alloc();
  return memory;
}

}  // namespace tf_arrow
