// The settings as _handover.py hands them over, already checked. A name that is missing throws.

#ifndef TF_S3E_FILESYSTEM_NATIVE_RUNTIME_SETTINGS_H_
#define TF_S3E_FILESYSTEM_NATIVE_RUNTIME_SETTINGS_H_

#include "common/value.h"
#include "tf_s3e_filesystem/native/base/read_options.h"
#include "tf_s3e_filesystem/native/client/protocol/config.h"
#include "tf_s3e_filesystem/native/store/object_store.h"

namespace s3e {

// Each takes all the settings.
ClientConfig ClientConfigOf(const tf_ingest::Value& settings);
ReadOptions ReadOptionsOf(const tf_ingest::Value& settings);
UploadOptions UploadOptionsOf(const tf_ingest::Value& settings);

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_RUNTIME_SETTINGS_H_
