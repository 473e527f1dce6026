#ifndef TF_ARROW_OPS_NATIVE_SCHEDULE_PERMUTATION_H_
#define TF_ARROW_OPS_NATIVE_SCHEDULE_PERMUTATION_H_

#include <cstdint>

namespace tf_arrow {

// A well-mixed hash of two integers (the finalizer of SplitMix64).
inline uint64_t Mix(uint64_t seed, uint64_t value) {
  uint64_t x = seed + (value + 1) * 0x9E3779B97F4A7C15;
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
  return x ^ (x >> 31);
}

// A random order of 0 ... size - 1 that takes no memory and can be entered anywhere: a Feistel
// network, applied again until the result is in range.
class Permutation {
 public:
  Permutation(uint64_t size, uint64_t seed) : size_(size), seed_(seed) {
    while ((uint64_t{1} << (low_bits_ + high_bits_)) < size) {
      ++(low_bits_ < high_bits_ ? low_bits_ : high_bits_);
    }
  }

  uint64_t operator()(uint64_t index) const {
    const uint64_t low_mask = (uint64_t{1} << low_bits_) - 1;
    const uint64_t high_mask = (uint64_t{1} << high_bits_) - 1;
    do {
      uint64_t low = index & low_mask;
      uint64_t high = index >> low_bits_;
      for (uint64_t round = 0; round < 6; round += 2) {
        low ^= Mix(seed_, high << 3 | round) & low_mask;
        high ^= Mix(seed_, low << 3 | (round + 1)) & high_mask;
      }
      index = high << low_bits_ | low;
    } while (index >= size_);
    return index;
  }

 private:
  uint64_t size_;
  uint64_t seed_;
  int low_bits_ = 3;  // Narrower halves give visibly uneven orders.
  int high_bits_ = 3;
};

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_SCHEDULE_PERMUTATION_H_
