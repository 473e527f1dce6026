// A write whose failure nobody is left to be told of must not let the job pass for a success.

#ifndef TF_S3E_FILESYSTEM_NATIVE_FILESYSTEM_LOST_WRITES_H_
#define TF_S3E_FILESYSTEM_NATIVE_FILESYSTEM_LOST_WRITES_H_

#include <string>

namespace s3e {

// Prints `cause`, and turns this process's exit status from 0 to 1.
void ReportLostWrite(const std::string& cause);

// Not counting a parent process's.
bool AnyWriteWasLost();

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_FILESYSTEM_LOST_WRITES_H_
