// TensorFlow's pluggable profiler. It never sets a status: an error from one profiler would cost
// the user TensorFlow's own profile too.
#include <atomic>
#include <climits>
#include <cstring>
#include <stdexcept>
#include <string>

#include "common/export.h"
#include "tensorflow/c/experimental/pluggable_profiler/pluggable_profiler.h"
#include "tf_darshan/native/plugin/entries.h"
#include "tf_darshan/native/plugin/guard.h"
#include "tf_darshan/native/plugin/tracer.h"

namespace tf_darshan {
namespace {

// TensorFlow asks for the size, and then for the bytes.
void Collect(const TP_Profiler*, uint8_t* buffer, size_t* size, TF_Status*) {
  static std::string& xspace = *new std::string;
  if (buffer != nullptr) {
    std::memcpy(buffer, xspace.data(), std::min(*size, xspace.size()));
    std::string().swap(xspace);
    return;
  }
  *size = 0;
  Guarded("collect a capture", [&] {
    std::string collected = Tracer::Instance().Collect();
    if (collected.size() > INT_MAX / 2) {
      throw std::length_error("it is too large for a protobuf; lower max_events or max_files");
    }
    xspace = std::move(collected);
    *size = xspace.size();
  });
}

}  // namespace
}  // namespace tf_darshan

TF_INGEST_EXPORT void TF_InitProfiler(TF_ProfilerRegistrationParams* params, TF_Status*) {
  params->struct_size = TF_PROFILER_REGISTRATION_PARAMS_STRUCT_SIZE;
  params->destroy_profiler = [](TP_Profiler*) {};
  params->destroy_profiler_fns = [](TP_ProfilerFns*) {};
  params->profiler->struct_size = TP_PROFILER_STRUCT_SIZE;
  params->profiler->device_type = "IO";

  TP_ProfilerFns& functions = *params->profiler_fns;
  functions.struct_size = TP_PROFILER_FNS_STRUCT_SIZE;
  // TensorFlow calls every registration, so any but the first does nothing.
  static std::atomic<bool> registered{false};
  if (registered.exchange(true)) {
    functions.start = functions.stop = [](const TP_Profiler*, TF_Status*) {};
    functions.collect_data_xspace = [](const TP_Profiler*, uint8_t*, size_t* size, TF_Status*) {
      *size = 0;
    };
    return;
  }
  functions.start = [](const TP_Profiler*, TF_Status*) { tf_darshan::StartCapture(); };
  functions.stop = [](const TP_Profiler*, TF_Status*) { tf_darshan::StopCapture(); };
  functions.collect_data_xspace = tf_darshan::Collect;
}
