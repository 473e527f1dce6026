#include "tf_s3e_filesystem/native/base/interpreter.h"

#include <atomic>

namespace s3e {
namespace {

std::atomic<const PythonApi*> python{nullptr};
std::atomic<bool> exiting{false};
thread_local CallScope* outermost = nullptr;

}  // namespace

void SetPythonApi(const PythonApi* api) {
  python = api;
  exiting = api == nullptr;
}

bool PythonIsExiting() { return exiting; }

bool OnPythonThread() {
  const PythonApi* api = python;
  return api != nullptr && api->state_of_this_thread() != nullptr;
}

CallScope::CallScope() {
  if (outermost == nullptr) outermost = this;
}

CallScope::~CallScope() noexcept(false) {
  if (outermost == this) outermost = nullptr;
  if (released_through_ != nullptr) released_through_->take_gil(released_state_);
}

Clock::time_point CallScope::BeginWait() {
  CallScope* scope = outermost;
  if (scope == nullptr) return Clock::now();
  if (const PythonApi* api = python) {
    // PyGILState_Check says yes to every thread once there has been a subinterpreter.
    const void* own = api->state_of_this_thread();
    if (own != nullptr && own == api->running_state()) {
      scope->released_state_ = api->release_gil();
      scope->released_through_ = api;
    }
  }
  return scope->began_;
}

}  // namespace s3e
