// The outcome of an operation, in all three libraries. Python's half is tf_ingest/_boundary.py.

#ifndef COMMON_STATUS_H_
#define COMMON_STATUS_H_

#include <cstdint>
#include <exception>
#include <new>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace tf_ingest {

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
  // `error_number` is an errno that says more than `code` does, such as EISDIR.
  Status(Code code, std::string message, int error_number = 0)
      : code_(code), error_number_(error_number), message_(std::move(message)) {}

  bool ok() const { return code_ == Code::kOk; }
  Code code() const { return code_; }
  int error_number() const { return error_number_; }
  const std::string& message() const { return message_; }

  // The same failure as "context: message". Success stays success.
  Status WithContext(std::string_view context) const {
    if (ok()) return *this;
    return {code_, std::string(context) + ": " + message_, error_number_};
  }

 private:
  Code code_ = Code::kOk;
  int error_number_ = 0;
  std::string message_;
};

// A failure, thrown. It must meet Caught before it reaches a C caller.
class Error : public std::exception {
 public:
  explicit Error(Status status) : status_(std::move(status)) {}
  Error(Code code, std::string message) : status_(code, std::move(message)) {}

  const Status& status() const { return status_; }
  Code code() const { return status_.code(); }
  const char* what() const noexcept override { return status_.message().c_str(); }

 private:
  Status status_;
};

inline void ThrowIfError(Status status) {
  if (!status.ok()) throw Error(std::move(status));
}

// What `body` throws, or else the Status that it returns, if it returns one.
template <typename Body>
Status Caught(const Body& body) {
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return {};
    } else {
      return body();
    }
  } catch (const Error& error) {
    return error.status();
  } catch (const std::bad_alloc&) {
    return {Code::kResourceExhausted, "out of memory"};
  } catch (const std::exception& error) {
    return {Code::kInternal, error.what()};
  }
}

}  // namespace tf_ingest

#define RETURN_IF_ERROR(expression)                                      \
  do {                                                                   \
    if (::tf_ingest::Status if_failed = (expression); !if_failed.ok()) { \
      return if_failed;                                                  \
    }                                                                    \
  } while (false)

#endif  // COMMON_STATUS_H_
