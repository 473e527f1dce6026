#ifndef TF_ARROW_OPS_NATIVE_SOURCE_OPEN_H_
#define TF_ARROW_OPS_NATIVE_SOURCE_OPEN_H_

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "tf_arrow_ops/native/base/attribute.h"
#include "tf_arrow_ops/native/base/byte_source.h"

namespace tf_arrow {

// The values are stored in plans.
enum class ReadMode : uint8_t { kAuto, kMmap, kPread };

// A file as it was first seen. Offsets found then mean nothing in any other version.
struct FileVersion {
  std::string path;
  int64_t size = -1;  // Not yet known.
  std::string etag;   // An object's on S3; for a local file, when it was modified.

  // From the list [path, size, etag].
  static FileVersion Read(const Value& value) {
    const Value::List& items = value.list();
    return {items.at(0).string(), items.at(1).integer(), items.at(2).string()};
  }
  bool is_local() const { return path.find("://") == std::string::npos; }
  bool is_s3() const { return path.rfind("s3://", 0) == 0 || path.rfind("s3e://", 0) == 0; }
};

class Transfer;

class StoredFile : public ByteSource {
 public:
  // Equal for two files only if they hold the same bytes.
  virtual std::string Identity() const = 0;
  // Begins a read, or joins one of the same range. Null if this kind of file can only be waited
  // for.
  virtual std::shared_ptr<Transfer> Start(Range /*range*/, int64_t /*priority*/) const {
    return nullptr;
  }
};

// Fills in a size and etag that are not known, except that Python gives the size for schemes other
// than s3. Reading any other version than `file` is an error. A shard is never rewritten in place.
std::unique_ptr<StoredFile> OpenSource(FileVersion& file, ReadMode mode, bool is_shard = false);

[[noreturn]] void FailAsChanged(const FileVersion& file, int64_t size_now);

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_SOURCE_OPEN_H_
