// The pause before a request is repeated.

#ifndef TF_S3E_FILESYSTEM_NATIVE_BASE_BACKOFF_H_
#define TF_S3E_FILESYSTEM_NATIVE_BASE_BACKOFF_H_

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace s3e {

inline constexpr std::chrono::milliseconds kFirstBackoff{100};

// Between half and all of a pause that doubles with each failure, so that requests which failed
// together do not return together. A store that is throttling gets twice as long.
inline std::chrono::nanoseconds Backoff(uint32_t failures, int http_status,
                                        std::chrono::milliseconds first = kFirstBackoff) {
  const uint32_t throttled = http_status == 503 || http_status == 429 ? 1 : 0;
  const auto pause = std::min<std::chrono::nanoseconds>(
      first * (1 << std::min(failures - 1 + throttled, 16U)), std::chrono::seconds(20));
  const auto noise = std::chrono::steady_clock::now().time_since_epoch().count() % 997;
  return pause / 2 + pause / 2 * noise / 997;
}

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_BASE_BACKOFF_H_
