#include "tf_arrow_ops/native/schedule/shape.h"

#include <algorithm>
#include <cmath>

#include "tf_arrow_ops/native/base/limits.h"

namespace tf_arrow {
namespace {

// A batch of 256 rows from this many places is as varied as one from a permutation.
constexpr double kPlaces = 256;
// For each column, a run costs a request, and up to a checksum's block more than it holds. From a
// good run on, that adds less than a tenth.
constexpr double kLeastRun = 64 << 10;
constexpr double kGoodRun = 256 << 10;
constexpr double kMostRun = 1 << 20;

struct Sizes {
  double bytes = 0;
  double rows = 0;
  double largest = 0;
  bool divisible = true;
};

Sizes SizesOf(const Schedule& schedule, const Schedule::Source& source) {
  Sizes sizes;
  for (size_t i = source.first; i < source.last; ++i) {
    const Schedule::Batch& batch = schedule.batches[i];
    sizes.bytes += static_cast<double>(batch.bytes);
    sizes.rows += static_cast<double>(batch.rows);
    sizes.largest = std::max(sizes.largest, static_cast<double>(batch.bytes));
    sizes.divisible &= batch.divisible;
  }
  return sizes;
}

int64_t Whole(double number) {
  return static_cast<int64_t>(std::clamp<double>(number, 1, kMaxLength));
}

}  // namespace

LaneShape ShapeOf(const Schedule& schedule, const Schedule::Source& source, const Lanes& lanes) {
  LaneShape shape;
  if (source.kept == 0) return shape;
  const Sizes sizes = SizesOf(schedule, source);
  const auto sharing = static_cast<double>(lanes.sharing());
  const double weight = std::max(source.weight, 1e-9);
  const double row_bytes = std::max(sizes.bytes / sizes.rows, 1.0);
  // A run holds the rows that the split leaves out too.
  const double kept_bytes = row_bytes * sizes.rows / static_cast<double>(source.kept);
  const double unit = schedule.buffer_counts_rows ? row_bytes : 1;
  const double least_run = kLeastRun * source.spread;

  // The bytes that one buffer serves, and this source's part of that buffer.
  const double data = (schedule.buffer_counts_rows ? sizes.rows * row_bytes : sizes.bytes) *
                      sharing / static_cast<double>(lanes.count());
  // Many workers share the buffer of `equal_steps`, so it must allow good runs.
  const double least_buffer = kPlaces * (schedule.equal_steps ? kGoodRun : kLeastRun);
  const double whole_buffer =
      std::max(static_cast<double>(schedule.buffer) * unit, sizes.divisible ? least_buffer : 0);
  const double buffer = whole_buffer * weight;
  shape.fits = data <= buffer;
  shape.window = shape.fits ? kMaxLength : Whole(buffer / unit / sharing);
  shape.rows_in_step = Whole(std::ceil(static_cast<double>(lanes.width()) * weight));
  if (!sizes.divisible) return shape;
  shape.row_bytes = Whole(row_bytes);

  const bool is_sparse = kept_bytes > 2 * row_bytes && kept_bytes - row_bytes >= least_run;
  double run = 0;
  if (is_sparse) {
    run = kept_bytes;  // A request for each row costs less than the rows between.
  } else if (!schedule.shuffle) {
    if (sharing == 1 || sharing * sizes.largest <= buffer) return shape;
    run = std::max(buffer / sharing, least_run);
  } else {
    const double good_run = std::min(whole_buffer / kPlaces, kGoodRun);
    // Whole batches serve if all of them fit, or if cutting would leave slivers of many columns.
    if (shape.fits && (row_bytes < kWideRow || data <= kPlaces * good_run)) return shape;
    if (source.spread >= 4 && sizes.largest <= kGoodRun * source.spread) return shape;
    const double places = std::max(kPlaces, static_cast<double>(lanes.width()) * sharing);
    // A stream of only a few runs would keep the same rows together for much of the epoch.
    run = std::min({whole_buffer / places, data / weight / (4 * kPlaces), kMostRun});
    run = std::max({run, good_run, least_run});
  }
  shape.fits = false;
  shape.run_rows = Whole(run / kept_bytes);
  if (schedule.shuffle && shape.run_rows > 1) {
    // Beyond this many, more streams mix no better, and each costs memory of its own.
    constexpr double kMostStreams = 1 << 16;
    const double held = buffer / (static_cast<double>(shape.run_rows) * kept_bytes);
    shape.streams = Whole(std::min(held, kMostStreams) / sharing);
  }
  return shape;
}

}  // namespace tf_arrow
