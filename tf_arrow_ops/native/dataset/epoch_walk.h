#ifndef TF_ARROW_OPS_NATIVE_DATASET_EPOCH_WALK_H_
#define TF_ARROW_OPS_NATIVE_DATASET_EPOCH_WALK_H_

#include "tf_arrow_ops/native/dataset/schedule.h"
#include "tf_arrow_ops/native/dataset/walk.h"

namespace tf_arrow {

class EpochWalk final : public Walk {
 public:
  EpochWalk(const Schedule& schedule, const EpochKey& key, int64_t step)
      : epoch_(schedule, key),
        first_step_(step),
        last_step_(step),
        base_(epoch_.PiecesOf(step).first),
        next_(base_) {}

  int64_t steps() const override { return epoch_.steps(); }

  bool NextExtent(Extent* extent) override {
    while (first_step_ < steps() && epoch_.PiecesOf(first_step_).second <= next_) ++first_step_;
    if (first_step_ == steps()) return false;
    while (last_step_ + 1 < steps() && epoch_.PiecesOf(last_step_ + 1).first <= next_) ++last_step_;
    const Piece& piece = epoch_.pieces()[next_++];
    *extent = {piece.index, piece.start, piece.rows, first_step_, last_step_};
    return true;
  }

  void PicksOf(int64_t step, std::vector<Pick>* picks) override {
    for (const Piece& rows : epoch_.RowsOf(step)) {
      picks->push_back({static_cast<int64_t>(rows.index - base_),
                        static_cast<int32_t>(rows.start - epoch_.pieces()[rows.index].start),
                        static_cast<int32_t>(rows.rows)});
    }
  }

 private:
  const Epoch epoch_;
  int64_t first_step_;
  int64_t last_step_;
  const size_t base_;
  size_t next_;
};

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_DATASET_EPOCH_WALK_H_
