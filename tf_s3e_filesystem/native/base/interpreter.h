// What a wait needs to know of the Python that the library runs in.

#ifndef TF_S3E_FILESYSTEM_NATIVE_BASE_INTERPRETER_H_
#define TF_S3E_FILESYSTEM_NATIVE_BASE_INTERPRETER_H_

#include "tf_s3e_filesystem/native/base/task_queue.h"

namespace s3e {

// Python hands these over, so that the library links with no release of it.
struct PythonApi {
  void* (*state_of_this_thread)();  // PyGILState_GetThisThreadState
  void* (*running_state)();         // PyThreadState_GetUnchecked
  void* (*release_gil)();           // PyEval_SaveThread
  void (*take_gil)(void* state);    // PyEval_RestoreThread
};

// `api` must last. Null says that the interpreter is exiting.
void SetPythonApi(const PythonApi* api);
bool PythonIsExiting();
// False on TensorFlow's threads, and on ours.
bool OnPythonThread();

// Spans one call from outside. TensorFlow makes some with the GIL held, such as a file's `write`.
// Most of those only copy, so the GIL is released by the first wait. It is taken back here, where
// no lock of ours is held. Where scopes nest, the outermost counts.
class CallScope {
 public:
  CallScope();
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;
  // Python ends a thread that asks for the GIL too late by unwinding it.
  ~CallScope() noexcept(false);

  // Releases the GIL if need be, and returns when the call began. Outside a scope that is now.
  static Clock::time_point BeginWait();

 private:
  const Clock::time_point began_ = Clock::now();
  const PythonApi* released_through_ = nullptr;
  void* released_state_ = nullptr;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_BASE_INTERPRETER_H_
