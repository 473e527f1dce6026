#ifndef TF_ARROW_OPS_NATIVE_SOURCE_LOCAL_FILE_H_
#define TF_ARROW_OPS_NATIVE_SOURCE_LOCAL_FILE_H_

#include <cstdint>
#include <memory>

#include "tf_arrow_ops/native/source/open.h"

namespace tf_arrow {

std::unique_ptr<StoredFile> OpenLocalFile(FileVersion& file, ReadMode mode, bool is_shard);

// Whether page faults on a filesystem with this statfs type would each cross a network.
bool IsNetworkFilesystem(int64_t type);

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_SOURCE_LOCAL_FILE_H_
