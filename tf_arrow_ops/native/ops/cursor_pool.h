#ifndef TF_ARROW_OPS_NATIVE_OPS_CURSOR_POOL_H_
#define TF_ARROW_OPS_NATIVE_OPS_CURSOR_POOL_H_

#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "tf_arrow_ops/native/dataset/cursor.h"
#include "tf_arrow_ops/native/schedule/passes.h"

namespace tf_arrow {

// The cursors of one kernel, which iterators can share, as in zip(dataset, dataset). They only hold
// what was read ahead: any of them, or a new one, gives the same rows. Thread-safe.
class CursorPool {
 public:
  CursorPool(std::shared_ptr<const Schedule> schedule, std::shared_ptr<const Plan> plan)
      : schedule_(std::move(schedule)), plan_(std::move(plan)) {}

  // A caller that goes on after damage was reported, as `ignore_errors` does, gets the sound rows
  // of the failed batch with the next, and only sound rows for the rest of the pass.
  void Read(const Place& place, const std::function<void(const std::vector<Rows>&)>& use);

 private:
  struct Entry {
    Pass pass;
    std::unique_ptr<Cursor> cursor;
    bool reported_damage = false;  // In its last batch.
    bool is_ignoring = false;
  };

  std::list<Entry> Take(const Place& place);
  void Keep(std::list<Entry>& entry);
  std::unique_ptr<Cursor> Start(const Place& place, bool is_ignoring) const;

  const std::shared_ptr<const Schedule> schedule_;
  const std::shared_ptr<const Plan> plan_;
  std::mutex mutex_;
  std::list<Entry> idle_;  // The most recently used last.
  const Entry* oldest_ = nullptr;
  int oldest_idle_steps_ = 0;
};

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_OPS_CURSOR_POOL_H_
