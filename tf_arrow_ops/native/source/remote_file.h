#ifndef TF_ARROW_OPS_NATIVE_SOURCE_REMOTE_FILE_H_
#define TF_ARROW_OPS_NATIVE_SOURCE_REMOTE_FILE_H_

#include <memory>

#include "tf_arrow_ops/native/source/open.h"

namespace tf_arrow {

// Through the S3 library's reader table.
std::unique_ptr<StoredFile> OpenS3Object(FileVersion& file);
// Through tf.io.gfile, for every other scheme.
std::unique_ptr<StoredFile> OpenThroughPython(const FileVersion& file);

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_SOURCE_REMOTE_FILE_H_
