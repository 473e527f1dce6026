// What TensorFlow's profiler calls. Neither throws: a failure is reported once on stderr, and the
// job goes on. entries.cc also has all that tf_darshan/_native.py calls.
#pragma once

namespace tf_darshan {

void StartCapture();
void StopCapture();

}  // namespace tf_darshan
