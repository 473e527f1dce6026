// What is at a path. A folder exists if a key starts with its prefix, be that
// only its marker: the empty object "folder/". The
// files that this process has open count too. Nothing here is cached.

#ifndef TF_S3E_FILESYSTEM_NATIVE_FILESYSTEM_LOOKUP_H_
#define TF_S3E_FILESYSTEM_NATIVE_FILESYSTEM_LOOKUP_H_

#include <cstdint>
#include <string>
#include <vector>

#include "tf_s3e_filesystem/native/base/status.h"
#include "tf_s3e_filesystem/native/filesystem/path.h"
#include "tf_s3e_filesystem/native/store/object_store.h"

namespace s3e {

enum class Kind : uint8_t { kMissing, kFile, kFolder };

struct Entry {
  Kind kind = Kind::kMissing;
  // For a folder only `name` is set, with no slash at the end.
  ObjectInfo object;
};

// Which of a folder's entries to list.
struct Selection {
  bool recursive = false;
  // Only those whose path from the folder starts with this.
  std::string stem = {};
  // Unless this is 0, no further page is fetched once there are that many.
  size_t enough = 0;
  // Sorted paths from the folder. The stretches of keys between them are listed side by side.
  std::vector<std::string> landmarks = {};
};

// A missing path is no failure, but a missing bucket is. Where a name is both
// an object and a prefix, the object wins, unless it is empty: that is how some tools mark a
// folder.
Status Lookup(const ObjectStore& store, const Path& path, Entry* entry);

// Lookup for a path that is expected to be missing, in one round trip.
Status LookupTarget(const ObjectStore& store, const Path& path, Entry* entry);

// Lookup, with kNotFound for a missing path.
Status Stat(const ObjectStore& store, const Path& path, Entry* entry);

// Whether `path` is a folder, whatever else it may be.
Status IsFolder(const ObjectStore& store, const Path& path, bool* is_folder);

// Whether there is an empty object with the folder's own name, and no slash.
Status HasBareMarker(const ObjectStore& store, const Path& folder, bool* has_marker);

// The failure for a path below which there is no key, unless a typed marker makes it a folder.
Status WhyNoFolder(const ObjectStore& store, const Path& path);

// The selected entries of `folder`, in the order of their keys. A name that is
// both a file and a folder comes twice. An object that no path can name is a failure. A missing
// folder has none. `*exists` says whether the listing held anything at all.
Status ListMatching(const ObjectStore& store, const Path& folder, const Selection& selection,
                    std::vector<Entry>* entries, bool* exists);

// All entries of a folder that must exist, in the same way.
Status ListFolder(const ObjectStore& store, const Path& folder, const Selection& selection,
                  std::vector<Entry>* entries);

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_FILESYSTEM_LOOKUP_H_
