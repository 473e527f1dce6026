// Joins a URL to the client and the options that are in force.
//
// None of this touches the network. But where the environment has changed since the settings were
// last read, a call enters Python to read them again: hold no lock across it.

#ifndef TF_S3E_FILESYSTEM_NATIVE_RUNTIME_RUNTIME_H_
#define TF_S3E_FILESYSTEM_NATIVE_RUNTIME_RUNTIME_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "tf_s3e_filesystem/native/base/range_source.h"
#include "tf_s3e_filesystem/native/base/read_options.h"
#include "tf_s3e_filesystem/native/base/status.h"
#include "tf_s3e_filesystem/native/filesystem/path.h"
#include "tf_s3e_filesystem/native/prefetch/reader.h"

namespace s3e {

class ObjectStore;
struct Entry;

struct Location {
  std::shared_ptr<const ObjectStore> store;
  Path path;
  // For the tracer. An operation that learns the size leaves it here.
  int64_t file_size = -1;
};

// Runs one of the job's operations on a path, and tells the tracer how long the job waited.
Status RunAt(std::string_view url, const std::function<Status(Location&)>& operation);

// Stat, inside RunAt.
Status StatAt(Location& location, Entry* entry);

Status ResolveForReading(std::string_view url, std::shared_ptr<RangeSource>* source,
                         ObjectName* object, ReadOptions* options);

// As they were last read, so this alone never enters Python.
ReadOptions LatestReadOptions();

Status OpenForReading(std::string_view url, std::unique_ptr<Reader>* reader);

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_RUNTIME_RUNTIME_H_
