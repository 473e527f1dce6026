// The names of common/status.h, for use without their namespace.

#ifndef TF_S3E_FILESYSTEM_NATIVE_BASE_STATUS_H_
#define TF_S3E_FILESYSTEM_NATIVE_BASE_STATUS_H_

#include "common/status.h"  // IWYU pragma: export

namespace s3e {

using tf_ingest::Caught;
using tf_ingest::Code;
using tf_ingest::Status;
using tf_ingest::ThrowIfError;

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_BASE_STATUS_H_
