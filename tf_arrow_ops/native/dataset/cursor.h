#ifndef TF_ARROW_OPS_NATIVE_DATASET_CURSOR_H_
#define TF_ARROW_OPS_NATIVE_DATASET_CURSOR_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "tf_arrow_ops/native/dataset/read_ahead.h"

namespace tf_arrow {

// Moves forward through a walk, and finds each step's rows. Not thread-safe.
class Cursor {
 public:
  // What is kept of a step that has lost rows, by repeating sound ones.
  enum class Keep : uint8_t { kNothing, kOneRow, kSize };

  struct Options {
    int64_t first_step = 0;
    bool shuffled = false;
    bool skip_damage = false;
    bool follows_error = false;  // It skips only in case the job ignores the error.
    // Skipping ends past this share of `pass_rows`, or of the rows so far if they are more. One
    // damaged batch alone never ends it.
    double most_lost_share = 0;
    int64_t pass_rows = 0;
    Keep keep = Keep::kNothing;
  };

  Cursor(const std::shared_ptr<const Plan>& plan, std::unique_ptr<Walk> walk,
         const Options& options);

  int64_t next_step() const { return next_step_; }
  bool finished() const { return next_step_ >= walk_->steps(); }

  // `step` is next_step() or later. The rows are valid until the next call. They are none only if
  // all were skipped.
  const std::vector<Rows>& Read(int64_t step);

 private:
  struct Loss {
    size_t batch;
    int64_t rows;
    Status cause;
  };

  void AppendPieces(const Portion& portion, int64_t start, int64_t count,
                    std::vector<Loss>& losses);
  void Skip(const std::vector<Loss>& losses);
  void Replace(size_t batch, int64_t count);

  const std::shared_ptr<const Plan> plan_;
  const std::unique_ptr<Walk> walk_;
  const Options options_;
  ReadAhead read_ahead_;
  int64_t next_step_;
  std::vector<Rows> rows_;

  int64_t seen_rows_ = 0;
  int64_t lost_rows_ = 0;
  std::optional<size_t> first_damaged_;
  bool has_spread_ = false;
  std::shared_ptr<const Portion> stand_in_;
};

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_DATASET_CURSOR_H_
