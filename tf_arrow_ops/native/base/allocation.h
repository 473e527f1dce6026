#ifndef TF_ARROW_OPS_NATIVE_BASE_ALLOCATION_H_
#define TF_ARROW_OPS_NATIVE_BASE_ALLOCATION_H_

#include <cstddef>
#include <memory>

namespace tf_arrow {

// From this size on a block is a mapping, and so starts on a page.
inline constexpr size_t kSmallestMapping = size_t{128} << 10;

// Uninitialised memory, or std::bad_alloc. Thread-safe, and safe across fork.
//
// Batches are made on dozens of threads. From malloc, each of glibc's arenas would keep its own
// peak of them, gigabytes in all. So large blocks are mappings, and one bounded pool of freed ones
// spares most of them their page faults.
std::shared_ptr<void> Allocate(size_t size);

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_BASE_ALLOCATION_H_
