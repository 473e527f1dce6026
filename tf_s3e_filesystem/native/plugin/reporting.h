// How the plugin's functions report to TensorFlow.

#ifndef TF_S3E_FILESYSTEM_NATIVE_PLUGIN_REPORTING_H_
#define TF_S3E_FILESYSTEM_NATIVE_PLUGIN_REPORTING_H_

#include "common/tensorflow_api.h"
#include "tensorflow/c/tf_status.h"
#include "tf_s3e_filesystem/native/base/interpreter.h"
#include "tf_s3e_filesystem/native/base/status.h"
#include "tf_s3e_filesystem/native/runtime/runtime.h"

namespace s3e {

#define S3E_PLUGIN_FUNCTIONS(X) X(TF_SetStatus)
TF_INGEST_TENSORFLOW_API(PluginApi, S3E_PLUGIN_FUNCTIONS);
#undef S3E_PLUGIN_FUNCTIONS

// Resolved before TensorFlow is given any function that uses it.
inline PluginApi plugin_api;

// Runs `operation`, puts its outcome in `out`, and returns whether it succeeded.
template <typename Operation>
bool Report(TF_Status* out, Operation operation) {
  const CallScope call;
  const Status status = Caught(operation);
  plugin_api.TF_SetStatus(out, static_cast<TF_Code>(status.code()), status.message().c_str());
  return status.ok();
}

// The same for an operation on the Location of `url`.
template <typename Operation>
bool ReportAt(const char* url, TF_Status* out, Operation operation) {
  return Report(out, [&] { return RunAt(url, operation); });
}

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_PLUGIN_REPORTING_H_
