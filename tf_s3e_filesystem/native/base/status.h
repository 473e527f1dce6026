// The outcome of an operation, for the whole S3 library.

#ifndef TF_S3E_FILESYSTEM_NATIVE_BASE_STATUS_H_
#define TF_S3E_FILESYSTEM_NATIVE_BASE_STATUS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace s3e {

// The numbers are those of TF_Code, so an adapter converts with a cast.
enum class Code : std::uint8_t {
  kOk = 0,
  kCancelled = 1,
  kUnknown = 2,
  kInvalidArgument = 3,
  kDeadlineExceeded = 4,
  kNotFound = 5,
  kAlreadyExists = 6,
  kPermissionDenied = 7,
  kResourceExhausted = 8,
  kFailedPrecondition = 9,
  kAborted = 10,
  // TensorFlow takes this for the end of a file. Never use it for a failure.
  kOutOfRange = 11,
  kUnimplemented = 12,
  kInternal = 13,
  // The one code that means another attempt may succeed.
  kUnavailable = 14,
  kDataLoss = 15,
  kUnauthenticated = 16,
};

class [[nodiscard]] Status {
 public:
  Status() = default;
  Status(Code code, std::string message) : code_(code), message_(std::move(message)) {}

  bool ok() const { return code_ == Code::kOk; }
  Code code() const { return code_; }
  const std::string& message() const { return message_; }

  // The same failure as "context: message". Success stays success.
  Status WithContext(std::string_view context) const {
    if (ok()) return *this;
    return {code_, std::string(context) + ": " + message_};
  }

 private:
  Code code_ = Code::kOk;
  std::string message_;
};

}  // namespace s3e

#define S3E_RETURN_IF_ERROR(expression)                              \
  do {                                                               \
    if (::s3e::Status s3e_status = (expression); !s3e_status.ok()) { \
      return s3e_status;                                             \
    }                                                                \
  } while (false)

#endif  // TF_S3E_FILESYSTEM_NATIVE_BASE_STATUS_H_
