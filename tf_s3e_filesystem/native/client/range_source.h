// The prefetcher's view of a client.

#ifndef TF_S3E_FILESYSTEM_NATIVE_CLIENT_RANGE_SOURCE_H_
#define TF_S3E_FILESYSTEM_NATIVE_CLIENT_RANGE_SOURCE_H_

#include <memory>

#include "tf_s3e_filesystem/native/base/range_source.h"
#include "tf_s3e_filesystem/native/client/client.h"

namespace s3e {

std::shared_ptr<RangeSource> MakeRangeSource(std::shared_ptr<Client> client);

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_CLIENT_RANGE_SOURCE_H_
