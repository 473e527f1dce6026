// What Python tells the core of the process that they share. See _process.py.

#include <optional>
#include <string>

#include "common/entry.h"
#include "tf_s3e_filesystem/native/base/environment.h"
#include "tf_s3e_filesystem/native/base/interpreter.h"
#include "tf_s3e_filesystem/native/base/interruption.h"

namespace s3e {

TF_INGEST_ENTRY(s3e_set_variables) {
  for (const tf_ingest::Value& pair : request["variables"].list()) {
    const tf_ingest::Value& value = pair.list().at(1);
    SetVariable(pair.list().at(0).string(),
                value.is_null() ? std::nullopt : std::optional(value.string()));
  }
  return {};
}

TF_INGEST_ENTRY(s3e_attach_python) {
  static const PythonApi kApi = {request["state_of_this_thread"].address<void*()>(),
                                 request["running_state"].address<void*()>(),
                                 request["release_gil"].address<void*()>(),
                                 request["take_gil"].address<void(void*)>()};
  SetPythonApi(&kApi);
  return {};
}

TF_INGEST_ENTRY(s3e_detach_python) {
  SetPythonApi(nullptr);
  return {};
}

TF_INGEST_ENTRY(s3e_watch_interrupts) {
  WatchInterrupts();
  return {};
}

}  // namespace s3e
