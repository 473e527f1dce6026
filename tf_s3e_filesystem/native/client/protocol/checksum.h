// The checksum that a store keeps of a whole object.

#ifndef TF_S3E_FILESYSTEM_NATIVE_CLIENT_PROTOCOL_CHECKSUM_H_
#define TF_S3E_FILESYSTEM_NATIVE_CLIENT_PROTOCOL_CHECKSUM_H_

#include <memory>
#include <string>
#include <string_view>

#include "tf_s3e_filesystem/native/client/protocol/message.h"

namespace s3e {

class Checksum {
 public:
  // Null unless the reply states one that was taken over the object's bytes. That of an upload in
  // parts may be taken over the parts' checksums.
  static std::unique_ptr<Checksum> StatedBy(const Reply& reply);

  virtual ~Checksum() = default;

  virtual void Add(std::string_view bytes) = 0;
  // Once, after the last bytes. A mismatch is kDataLoss.
  Status Verify();

 private:
  virtual std::string Digest() = 0;

  std::string header_;
  std::string stated_;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_CLIENT_PROTOCOL_CHECKSUM_H_
