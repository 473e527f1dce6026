// The library's copy of the environment, which Python keeps up to date. The process's own cannot be
// read while another thread may be changing it.

#ifndef TF_S3E_FILESYSTEM_NATIVE_BASE_ENVIRONMENT_H_
#define TF_S3E_FILESYSTEM_NATIVE_BASE_ENVIRONMENT_H_

#include <map>
#include <optional>
#include <string>

namespace s3e {

// No value removes the variable.
void SetVariable(const std::string& name, std::optional<std::string> value);
std::map<std::string, std::string> Variables();

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_BASE_ENVIRONMENT_H_
