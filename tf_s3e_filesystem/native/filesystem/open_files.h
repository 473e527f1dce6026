// The files that this process has open for writing.
//
// The store shows a new file only from its first flush. The process itself must see it from the
// moment it is opened, and may delete or rename it, as on a disk.

#ifndef TF_S3E_FILESYSTEM_NATIVE_FILESYSTEM_OPEN_FILES_H_
#define TF_S3E_FILESYSTEM_NATIVE_FILESYSTEM_OPEN_FILES_H_

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "tf_s3e_filesystem/native/base/status.h"
#include "tf_s3e_filesystem/native/store/object_store.h"

namespace s3e {

class Writer;

// A writer's place among the open files, for as long as this lives. Thread-safe.
class OpenFile {
 public:
  // `stored` says whether the store has an object of that name.
  OpenFile(Writer* writer, const ObjectStore& store, const ObjectName& name, bool stored);
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  // Waits for a visit in progress.
  ~OpenFile();

  // The store has the file, under that name.
  void Stored(const ObjectName& name);
  // The file is closed, deleted or lost.
  void Withdraw();

  struct State;

 private:
  const std::shared_ptr<State> state_;
};

// Keys that start with `key`, or that one key alone.
struct KeyMatch {
  std::string bucket;
  std::string key;
  bool is_prefix = false;
};

bool AnyUnstoredFile();

// The open files that the store does not have yet, as empty objects. Ask before asking the store,
// or a file that is flushed in between is missed by both.
std::vector<ObjectInfo> UnstoredFiles(const ObjectStore& store, const KeyMatch& match);

// Stops at the first failure.
Status VisitOpenFiles(const ObjectStore& store, const KeyMatch& match,
                      const std::function<Status(Writer&, const ObjectName&)>& visit);

void VisitAllOpenFiles(const std::function<void(Writer&)>& visit);

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_FILESYSTEM_OPEN_FILES_H_
