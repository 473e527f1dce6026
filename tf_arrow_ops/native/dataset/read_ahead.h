#ifndef TF_ARROW_OPS_NATIVE_DATASET_READ_AHEAD_H_
#define TF_ARROW_OPS_NATIVE_DATASET_READ_AHEAD_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "tf_arrow_ops/native/convert/chunk.h"

namespace tf_arrow {

// Runs a list of loads in order and in parallel, ahead of one reader, within a budget of bytes.
// Threads end soon after their work does. Destruction does not wait for them: they own what they
// use.
class ReadAhead {
 public:
  struct Options {
    size_t threads = 1;
    // What loaded and running tasks may hold. The reader's own, and the next, always run.
    int64_t budget_bytes = 0;
  };

  // `estimates` has the bytes of each task. They are corrected by what tasks turn out to hold.
  ReadAhead(std::vector<int64_t> estimates, std::function<Chunks(size_t)> load, Options options);
  ~ReadAhead();
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;

  // The chunks of tasks [first, last), in order, or the first of their errors. Forgets the tasks
  // before `first`, which never decreases from call to call.
  Chunks Get(size_t first, size_t last);

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_DATASET_READ_AHEAD_H_
