// An owned file descriptor.

#ifndef TF_S3E_FILESYSTEM_NATIVE_BASE_DESCRIPTOR_H_
#define TF_S3E_FILESYSTEM_NATIVE_BASE_DESCRIPTOR_H_

#include <unistd.h>

#include <utility>

namespace s3e {

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&&) = delete;
  ~Descriptor() {
    if (valid()) close(number_);
  }

  bool valid() const { return number_ >= 0; }
  int get() const { return number_; }

 private:
  int number_;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_BASE_DESCRIPTOR_H_
