#include "tf_s3e_filesystem/native/base/crt.h"

#include <aws/auth/auth.h>
#include <aws/checksums/checksums.h>
#include <aws/io/channel.h>

#include <cstdint>

// The bundled libcrypto's symbols carry a prefix, to keep them apart from TensorFlow's BoringSSL.
extern "C" int tf_ingest_OPENSSL_init_crypto(uint64_t options, const void* settings);

namespace s3e {

aws_allocator* CrtAllocator() {
  static aws_allocator* const allocator = [] {
    // OpenSSL's exit handler would free state under the event loops.
    constexpr uint64_t kOpensslInitNoAtexit = 0x80000;
    tf_ingest_OPENSSL_init_crypto(kOpensslInitNoAtexit, nullptr);
    // The most that one system call moves. The default of 16 KiB spends more on
    // calls than on bytes; much more than this falls out of the CPU's cache.
    g_aws_channel_max_fragment_size = size_t{256} << 10;
    aws_auth_library_init(aws_default_allocator());
    aws_checksums_library_init(aws_default_allocator());
    return aws_default_allocator();
  }();
  return allocator;
}

std::string DescribeCrtError(int error) {
  std::string text = aws_error_str(error);
  if (!text.empty() && text.back() == '.') text.pop_back();
  return text + " (" + aws_error_name(error) + ")";
}

}  // namespace s3e
