// How a C function reports a failure to Python.

#ifndef TF_S3E_FILESYSTEM_NATIVE_RUNTIME_LAST_ERROR_H_
#define TF_S3E_FILESYSTEM_NATIVE_RUNTIME_LAST_ERROR_H_

#include <exception>
#include <new>

#include "tf_s3e_filesystem/native/base/status.h"

namespace s3e {

// The code as a number. Keeps the message for this thread's s3e_last_error.
int ReturnCode(const Status& status);

// What `operation` returns or, since no exception may cross into C, what it throws.
template <typename Operation>
Status Caught(Operation operation) {
  try {
    return operation();
  } catch (const std::bad_alloc&) {
    return {Code::kResourceExhausted, "out of memory"};
  } catch (const std::exception& error) {
    return {Code::kInternal, error.what()};
  }
}

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_RUNTIME_LAST_ERROR_H_
