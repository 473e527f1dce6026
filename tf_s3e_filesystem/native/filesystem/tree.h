// Makes folders, and deletes files and folders.

#ifndef TF_S3E_FILESYSTEM_NATIVE_FILESYSTEM_TREE_H_
#define TF_S3E_FILESYSTEM_NATIVE_FILESYSTEM_TREE_H_

#include <cstdint>

#include "tf_s3e_filesystem/native/base/status.h"
#include "tf_s3e_filesystem/native/filesystem/path.h"
#include "tf_s3e_filesystem/native/store/object_store.h"

namespace s3e {

// The parent must exist and `path` must not.
Status MakeFolder(const ObjectStore& store, const Path& path);

// Marks every missing ancestor too, so that it outlives what is put in it.
Status MakeFolders(const ObjectStore& store, const Path& path);

Status DeleteFile(const ObjectStore& store, const Path& path);

Status DeleteEmptyFolder(const ObjectStore& store, const Path& path);

// For a folder that has been emptied: the marker would be left as an empty file.
Status DeleteBareMarker(const ObjectStore& store, const Path& folder);

struct Undeleted {
  uint64_t files = 0;
  uint64_t folders = 0;
};

// Deletes a file, or a folder with all it holds. A bucket is emptied and kept.
Status DeleteTree(const ObjectStore& store, const Path& path, Undeleted* undeleted);

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_FILESYSTEM_TREE_H_
