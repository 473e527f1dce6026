// Enters in the ledger how long the job waits for tf.data, with TensorFlow's profiler off.
#pragma once

namespace tf_darshan {

// Stands in for the one function through which a job takes an iterator's next element, from now
// on. False if TensorFlow is not loaded, or is built so that this cannot be done.
bool WatchInputWaits();

}  // namespace tf_darshan
