#include "tf_arrow_ops/native/schedule/mixture.h"

#include <algorithm>
#include <cmath>

namespace tf_arrow {
namespace {

constexpr int kBits = 30;
constexpr int64_t kOne = int64_t{1} << kBits;

// A step's offset is its number with the bits reversed. Counts those of the first steps below
// `limit`.
int64_t OffsetsBelow(int64_t limit, int64_t steps) {
  if (limit >= kOne) return steps;
  int64_t count = (steps >> kBits) * limit;
  steps &= kOne - 1;
  for (int bit = kBits - 1; bit >= 0; --bit) {
    const int64_t even = (steps + 1) / 2;  // Their offsets are the lower half.
    const bool is_set = (limit >> bit & 1) != 0;
    count += is_set ? even : 0;
    steps = is_set ? steps - even : even;
  }
  return count;
}

// Numbers the lanes so that those of each half, quarter and so on are evenly spaced, and then
// those of each third or fifth of that. Any other stretch of lanes is spaced nearly so.
int64_t Interleave(int64_t lane, int64_t lanes) {
  constexpr double kGolden = 0.618;
  int64_t place = 0;
  int64_t spacing = 1;
  for (int64_t prime = 2; lanes > 1; ++prime) {
    const int64_t stride = std::llround(kGolden * static_cast<double>(prime));
    for (; lanes % prime == 0; spacing *= prime) {
      lanes /= prime;
      place += lane / lanes * stride % prime * spacing;
      lane %= lanes;
    }
  }
  return place;
}

}  // namespace

Portion::Portion(const Schedule& schedule, const Lanes& lanes, size_t source, int64_t lane)
    : lanes_(lanes.count()), steps_(lanes.steps()) {
  const int64_t length = lanes.width() * lanes_ * kOne;
  const auto edge = [&](size_t sources) {
    double share = 0;
    for (size_t i = 0; i < sources; ++i) share += schedule.sources[i].weight;
    const int64_t place = std::llround(std::min(share, 1.0) * static_cast<double>(length));
    return (sources == schedule.sources.size() ? length : place) + Interleave(lane, lanes_) * kOne;
  };
  edges_ = {edge(source), edge(source + 1)};
}

int64_t Portion::TeethBefore(int64_t edge, int64_t steps) const {
  const int64_t spacing = lanes_ * kOne;
  const int64_t missing = spacing - edge % spacing;  // An offset this large brings in one more.
  return steps * (edge / spacing + 1) - OffsetsBelow((missing + lanes_ - 1) / lanes_, steps);
}

int64_t Portion::RowsBefore(int64_t step) const {
  return TeethBefore(edges_.second, step) - TeethBefore(edges_.first, step);
}

int64_t Portion::StepAt(int64_t position) const {
  if (edges_.first == edges_.second) return steps_;
  const double rate =
      static_cast<double>(edges_.second - edges_.first) / static_cast<double>(lanes_ * kOne);
  const double guess = static_cast<double>(position) / rate;
  // Widen the bounds until RowsBefore(low) <= position < RowsBefore(high), and then narrow them.
  auto low = static_cast<int64_t>(std::min(guess, static_cast<double>(steps_)));
  int64_t high = low + 1;
  for (int64_t reach = 1; RowsBefore(low) > position; reach *= 2) {
    high = low;
    low = std::max<int64_t>(low - reach, 0);
  }
  for (int64_t reach = 1; high <= steps_ && RowsBefore(high) <= position; reach *= 2) {
    low = high;
    high = std::min(high + reach, steps_ + 1);
  }
  while (high - low > 1) {
    const int64_t middle = low + (high - low) / 2;
    (RowsBefore(middle) <= position ? low : high) = middle;
  }
  return low;
}

}  // namespace tf_arrow
