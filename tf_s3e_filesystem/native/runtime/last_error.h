// How a C function reports a failure to Python.

#ifndef TF_S3E_FILESYSTEM_NATIVE_RUNTIME_LAST_ERROR_H_
#define TF_S3E_FILESYSTEM_NATIVE_RUNTIME_LAST_ERROR_H_

#include "tf_s3e_filesystem/native/base/status.h"

namespace s3e {

// The code as a number. Keeps the message for this thread's s3e_last_error.
int ReturnCode(const Status& status);

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_RUNTIME_LAST_ERROR_H_
