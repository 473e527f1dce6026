#ifndef TF_S3E_FILESYSTEM_NATIVE_BASE_ETAG_H_
#define TF_S3E_FILESYSTEM_NATIVE_BASE_ETAG_H_

#include <string_view>

namespace s3e {

// Stores differ in whether an ETag keeps its quotes.
inline std::string_view BareEtag(std::string_view etag) {
  const bool quoted = etag.size() >= 2 && etag.front() == '"' && etag.back() == '"';
  return quoted ? etag.substr(1, etag.size() - 2) : etag;
}

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_BASE_ETAG_H_
