// Ownership and strings at the border with the AWS Common Runtime.

#ifndef TF_S3E_FILESYSTEM_NATIVE_BASE_CRT_H_
#define TF_S3E_FILESYSTEM_NATIVE_BASE_CRT_H_

#include <aws/common/byte_buf.h>

#include <memory>
#include <string>
#include <string_view>

namespace s3e {

// Initialises the CRT on first use. It is never shut down, because requests may
// be in flight when the process exits.
aws_allocator* CrtAllocator();

// As in "socket connection refused (AWS_IO_SOCKET_CONNECTION_REFUSED)".
std::string DescribeCrtError(int error);

inline aws_byte_cursor Cursor(std::string_view text) {
  return aws_byte_cursor_from_array(text.data(), text.size());
}

inline std::string_view View(aws_byte_cursor cursor) {
  return {reinterpret_cast<const char*>(cursor.ptr), cursor.len};
}

template <auto kRelease>
struct CrtDeleter {
  template <typename T>
  void operator()(T* pointer) const {
    kRelease(pointer);
  }
};

template <typename T, auto kRelease>
using CrtPtr = std::unique_ptr<T, CrtDeleter<kRelease>>;

// An output buffer for a CRT function.
class CrtBuffer {
 public:
  explicit CrtBuffer(size_t capacity) { aws_byte_buf_init(&buffer_, CrtAllocator(), capacity); }
  CrtBuffer(const CrtBuffer&) = delete;
  CrtBuffer& operator=(const CrtBuffer&) = delete;
  ~CrtBuffer() { aws_byte_buf_clean_up(&buffer_); }

  aws_byte_buf* get() { return &buffer_; }
  std::string str() const { return std::string(View(aws_byte_cursor_from_buf(&buffer_))); }

 private:
  aws_byte_buf buffer_{};
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_BASE_CRT_H_
