#ifndef TF_ARROW_OPS_NATIVE_DATASET_WORKERS_H_
#define TF_ARROW_OPS_NATIVE_DATASET_WORKERS_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

namespace tf_arrow {

// Runs tasks in parallel, the earliest first. Threads end soon after their work does. Destruction
// drops the tasks that are not running, and does not wait for the rest: they own what they use.
class Workers {
 public:
  using Wake = std::function<void()>;
  // Gets its number. Returns false to be run again after `wake`, which any thread may call at any
  // time. Throws nothing.
  using Task = std::function<bool(int64_t number, const Wake& wake)>;

  explicit Workers(size_t threads);
  ~Workers();
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  // Tasks are numbered from 0.
  int64_t Add(Task task);
  int64_t next_number() const { return next_number_; }
  // Returns whether it had to wait. Throws Cancelled as WaitUntil does.
  bool WaitFor(int64_t number);

 private:
  class State;
  std::shared_ptr<State> state_;
  int64_t next_number_ = 0;
};

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_DATASET_WORKERS_H_
