// Which rows make up each step: a pure function of the index, the arguments, the epoch and the
// step. It reads nothing, and holds nothing for each row.
//
//   split.h     keeps a fixed part of each file's rows.
//   lanes.h     cuts those into fixed lanes, each of which fills the same slots of every global
//               batch. A worker takes a range of slots, so the lanes do not depend on the workers.
//   shape.h     decides, from the buffer and the storage, how much of a lane is read at a time.
//   order.h     shuffles one lane for one epoch, and can be entered at any position.
//   mixture.h   says how many of a lane's slots each source fills in each step.
//   lane_walk.h puts these together as the Walk that the reader follows.
//   passes.h    is an iterator's place among the epochs, as a checkpoint stores it.

#ifndef TF_ARROW_OPS_NATIVE_SCHEDULE_SCHEDULE_H_
#define TF_ARROW_OPS_NATIVE_SCHEDULE_SCHEDULE_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tf_arrow_ops/native/schedule/split.h"

namespace tf_arrow {

// The op's `schedule` attribute, which _plan/schedule.py writes.
struct Schedule {
  struct Batch {
    int64_t rows = 0;        // At least one.
    int64_t bytes = 0;       // An estimate of what its chosen columns take in memory.
    int64_t bytes_0_1 = 0;   // The same as 0.1.0 estimated it, on which that release's order rests.
    bool divisible = false;  // Whether some of its rows can be read without the rest.
    // Where its first row lies on the split's line. Negative if a filter has split it already.
    int64_t line_start = 0;
    int64_t kept = 0;  // The rows that the split keeps.
  };

  struct Source {
    size_t first = 0;  // Its batches are [first, last).
    size_t last = 0;
    double weight = 1;  // Those of all sources add up to 1.
    double spread = 1;  // A row's bytes over those of its widest column.
    int64_t kept = 0;
  };

  // Something that a checkpoint must agree on.
  struct Fact {
    std::string name;
    int64_t value = 0;
    bool is_hash = false;
  };

  int64_t batch_size = 0;  // Zero keeps the sizes of the stored batches.
  bool drop_remainder = false;
  bool equal_steps = false;
  bool shuffle = false;
  bool seeded = false;  // Else each pass brings a random number, and each worker another.
  bool endless = false;
  bool skip_damage = false;
  bool keeps_every_step = false;    // Even one whose rows are all damaged.
  bool buffer_counts_rows = false;  // Else bytes.
  int64_t buffer = 1;
  int64_t counter = 0;  // Names the dataset's count of passes; zero if it needs none.
  std::optional<Split> split;
  std::vector<Batch> batches;
  std::vector<Source> sources;
  std::vector<Fact> facts;

  static Schedule Read(std::string_view attribute);
  // Fills in each `kept`, once the rest is set.
  void CountKeptRows();

  // Where in its stored batch a kept row lies.
  int64_t StoredRow(size_t batch, int64_t kept_row) const {
    if (!split) return kept_row;
    const int64_t start = batches[batch].line_start;
    if (start < 0) return kept_row;
    return split->Row(split->KeptBefore(start) + kept_row) - start;
  }
};

// One worker's way through one epoch, or through an endless mixture.
struct Pass {
  int64_t worker = 0;
  int64_t workers = 1;
  // tf.distribute takes `batch_size` for the global batch, and cuts each of a worker's batches into
  // as many steps as there are workers. A batch of the Walk is then `fold` steps, from `phase` on.
  int64_t fold = 1;
  int64_t phase = 0;
  uint64_t seed = 0;
  bool is_from_0_1 = false;

  bool operator==(const Pass& other) const {
    return worker == other.worker && workers == other.workers && fold == other.fold &&
           phase == other.phase && seed == other.seed && is_from_0_1 == other.is_from_0_1;
  }
};

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_SCHEDULE_SCHEDULE_H_
