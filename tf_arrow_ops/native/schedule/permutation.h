#ifndef TF_ARROW_OPS_NATIVE_SCHEDULE_PERMUTATION_H_
#define TF_ARROW_OPS_NATIVE_SCHEDULE_PERMUTATION_H_

#include <array>
#include <cstddef>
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
    do {
      index = Network(index);
    } while (index >= size_);
    return index;
  }

  static constexpr size_t kBlock = 256;
  using Block = std::array<uint64_t, kBlock>;

  // The same for up to kBlock indexes that follow each other, with no branch to mispredict.
  void Fill(uint64_t first, size_t count, Block& out) const {
    std::array<uint8_t, kBlock> pending;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    for (size_t i = 0; i < count; ++i) {
      out[i] = first + i;
      pending[i] = static_cast<uint8_t>(i);
    }
    while (count > 0) {
      for (size_t i = 0; i < count; ++i) out[pending[i]] = Network(out[pending[i]]);
      size_t left = 0;
      for (size_t i = 0; i < count; ++i) {
        const uint8_t place = pending[i];
        pending[left] = place;
        left += out[place] >= size_ ? 1 : 0;
      }
      count = left;
    }
  }

 private:
  uint64_t Network(uint64_t index) const {
    const uint64_t low_mask = (uint64_t{1} << low_bits_) - 1;
    const uint64_t high_mask = (uint64_t{1} << high_bits_) - 1;
    uint64_t low = index & low_mask;
    uint64_t high = index >> low_bits_;
    for (uint64_t round = 0; round < 6; round += 2) {
      low ^= Mix(seed_, high << 3 | round) & low_mask;
      high ^= Mix(seed_, low << 3 | (round + 1)) & high_mask;
    }
    return high << low_bits_ | low;
  }

  uint64_t size_;
  uint64_t seed_;
  int low_bits_ = 3;  // Narrower halves give visibly uneven orders.
  int high_bits_ = 3;
};

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_SCHEDULE_PERMUTATION_H_
