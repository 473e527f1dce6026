#ifndef TF_ARROW_OPS_NATIVE_BASE_ERROR_H_
#define TF_ARROW_OPS_NATIVE_BASE_ERROR_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "common/status.h"

namespace tf_arrow {

using tf_ingest::Caught;
using tf_ingest::Code;
using tf_ingest::Error;
using tf_ingest::Status;
using tf_ingest::ThrowIfError;

inline void AppendPart(std::string& text, std::string_view part) { text.append(part); }
inline void AppendPart(std::string& text, int64_t part) { text.append(std::to_string(part)); }

template <typename... Parts>
std::string Join(const Parts&... parts) {
  std::string text;
  (AppendPart(text, parts), ...);
  return text;
}

template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void Fail(Code code, const Parts&... parts) {
  throw Error(code, Join(parts...));
}

// The bytes break the format's rules.
template <typename... Parts>
[[noreturn]] void Corrupt(const Parts&... parts) {
  Fail(Code::kDataLoss, parts...);
}

// Runs `body`, putting "context: " in front of the message of any Error that lacks it.
template <typename Body>
auto InContext(std::string_view context, const Body& body) {
  try {
    return body();
  } catch (const Error& error) {
    if (std::string_view(error.what()).find(Join(context, ":")) != std::string_view::npos) throw;
    throw Error(error.status().WithContext(context));
  }
}

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_BASE_ERROR_H_
