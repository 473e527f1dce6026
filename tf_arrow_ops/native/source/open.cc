#include "tf_arrow_ops/native/source/open.h"

#include "tf_arrow_ops/native/source/local_file.h"
#include "tf_arrow_ops/native/source/remote_file.h"

namespace tf_arrow {

std::unique_ptr<StoredFile> OpenSource(FileVersion& file, ReadMode mode, bool is_shard) {
  if (file.is_local()) return OpenLocalFile(file, mode, is_shard);
  return file.is_s3() ? OpenS3Object(file) : OpenThroughPython(file);
}

void FailAsChanged(const FileVersion& file, int64_t size_now) {
  if (size_now < file.size) {
    Corrupt("truncated or replaced since the dataset was made: it had ", file.size,
            " bytes and now has ", size_now);
  }
  Fail(Code::kFailedPrecondition, "replaced since the dataset was made; make the dataset again");
}

}  // namespace tf_arrow
