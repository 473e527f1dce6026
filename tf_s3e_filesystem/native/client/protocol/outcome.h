// What an HTTP reply from S3 means.

#ifndef TF_S3E_FILESYSTEM_NATIVE_CLIENT_PROTOCOL_OUTCOME_H_
#define TF_S3E_FILESYSTEM_NATIVE_CLIENT_PROTOCOL_OUTCOME_H_

#include <string_view>

#include "tf_s3e_filesystem/native/client/protocol/message.h"

namespace s3e {

// Fills in `document` and `status` of a reply that arrived whole. `expected` is
// the request's `document`. Only kUnavailable is worth another attempt.
void Interpret(std::string_view expected, Reply* reply);

inline constexpr std::string_view kRegionHeader = "x-amz-bucket-region";

// Whether a failure says that the bucket is in another region.
bool IsMisdirected(const Reply& reply);

// The bucket's region according to a failure, or empty.
std::string_view RegionNamedBy(const Reply& reply);

// Whether the store refused the keys themselves, so that newer ones may help.
bool RefusesCredentials(const Reply& reply);

// Whether a failure that is worth another attempt will not mend with time either.
bool IsHopeless(const Reply& reply);

// Whether the store has decompressed an object that it keeps with gzip encoding. Google's then
// ignores the range and states no length.
bool WasUnzipped(const Reply& reply);

inline constexpr std::string_view kGooglesStoredEncoding = "x-goog-stored-content-encoding";

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_CLIENT_PROTOCOL_OUTCOME_H_
