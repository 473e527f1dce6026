// Runs a child process for its output.

#ifndef TF_S3E_FILESYSTEM_NATIVE_CLIENT_CREDENTIALS_COMMAND_H_
#define TF_S3E_FILESYSTEM_NATIVE_CLIENT_CREDENTIALS_COMMAND_H_

#include <chrono>
#include <string>
#include <vector>

#include "tf_s3e_filesystem/native/base/status.h"

namespace s3e {

// `command[0]` is a path. The output ends at a NUL byte or when the child
// closes it. A child that takes longer than `timeout` is killed.
Status RunCommand(std::vector<std::string> command, std::chrono::milliseconds timeout,
                  std::string* output);

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_CLIENT_CREDENTIALS_COMMAND_H_
