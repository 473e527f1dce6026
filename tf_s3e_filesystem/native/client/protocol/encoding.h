// The encodings of values in S3 requests and replies.

#ifndef TF_S3E_FILESYSTEM_NATIVE_CLIENT_PROTOCOL_ENCODING_H_
#define TF_S3E_FILESYSTEM_NATIVE_CLIENT_PROTOCOL_ENCODING_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tf_s3e_filesystem/native/base/etag.h"  // IWYU pragma: export

namespace s3e {

// Percent-encodes all but unreserved characters and slashes.
std::string EncodePath(std::string_view text);
// The same, slashes included.
std::string EncodeParameter(std::string_view text);
// Undoes a listing's `encoding-type=url`, in which a plus is a space.
std::optional<std::string> DecodeListedKey(std::string text);

std::string Base64(std::string_view bytes);
// Sixteen bytes.
std::string Md5(std::string_view bytes);
// The value of x-amz-checksum-crc32.
std::string Crc32Checksum(std::string_view bytes);

std::optional<uint64_t> ParseNumber(std::string_view text);
// Nanoseconds since 1970 from an HTTP or ISO 8601 date; 0 from anything else.
int64_t ParseTime(std::string_view text);

inline bool StartsWith(std::string_view text, std::string_view prefix) {
  return text.substr(0, prefix.size()) == prefix;
}

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_CLIENT_PROTOCOL_ENCODING_H_
