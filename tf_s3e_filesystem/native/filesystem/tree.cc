#include "tf_s3e_filesystem/native/filesystem/tree.h"

#include <algorithm>
#include <cerrno>
#include <string>
#include <vector>

#include "tf_s3e_filesystem/native/filesystem/lookup.h"
#include "tf_s3e_filesystem/native/filesystem/open_files.h"
#include "tf_s3e_filesystem/native/filesystem/writer.h"

namespace s3e {
namespace {

Status PutMarker(const ObjectStore& store, const Path& folder) {
  std::string etag;
  return store.Put({folder.bucket, folder.Prefix()}, {}, {}, kAnything, &etag);
}

// A slash at the end must not hide a file that is in the way.
Status LookupEither(const ObjectStore& store, Path path, Entry* entry) {
  path.folder_only = false;
  return LookupTarget(store, path, entry);
}

Status TellWriters(const ObjectStore& store, const KeyMatch& deleted) {
  return VisitOpenFiles(store, deleted, [](Writer& writer, const ObjectName&) {
    writer.OnDeleted();
    return Status();
  });
}

Status DeleteObject(const ObjectStore& store, const Path& path) {
  RETURN_IF_ERROR(store.Delete(path.Object()));
  return TellWriters(store, {path.bucket, path.key});
}

}  // namespace

Status MakeFolder(const ObjectStore& store, const Path& path) {
  Entry entry;
  RETURN_IF_ERROR(LookupEither(store, path, &entry));
  if (entry.kind != Kind::kMissing) {
    return {Code::kAlreadyExists, path.Url() + ": File exists"};
  }
  bool has_parent = false;
  RETURN_IF_ERROR(IsFolder(store, path.Parent(), &has_parent));
  if (!has_parent) return WhyNoFolder(store, path.Parent());
  return PutMarker(store, path);
}

Status MakeFolders(const ObjectStore& store, const Path& path) {
  std::vector<Path> missing;
  for (Path level = path;; level = level.Parent()) {
    Entry entry;
    const Status looked_up = LookupEither(store, level, &entry);
    // What a policy hides is left alone, except for `path` itself, whose PUT will tell.
    if (looked_up.code() == Code::kPermissionDenied) {
      if (missing.empty()) missing.push_back(level);
      break;
    }
    RETURN_IF_ERROR(looked_up);
    if (entry.kind == Kind::kFolder) break;
    if (entry.kind == Kind::kFile) return IsAFile(level);
    missing.push_back(level);
    // The marker's PUT checks the bucket, which a policy may forbid listing.
    if (level.Parent().IsRoot()) break;
  }
  for (auto level = missing.rbegin(); level != missing.rend(); ++level) {
    RETURN_IF_ERROR(PutMarker(store, *level));
  }
  return {};
}

Status DeleteFile(const ObjectStore& store, const Path& path) {
  Entry entry;
  RETURN_IF_ERROR(Stat(store, path, &entry));
  if (entry.kind == Kind::kFolder) return IsAFolder(path);
  return DeleteObject(store, path);
}

Status DeleteBareMarker(const ObjectStore& store, const Path& folder) {
  bool has_marker = false;
  RETURN_IF_ERROR(HasBareMarker(store, folder, &has_marker));
  return has_marker ? store.Delete(folder.Object()) : Status();
}

Status DeleteEmptyFolder(const ObjectStore& store, const Path& path) {
  if (path.IsRoot()) {
    return {Code::kFailedPrecondition, path.Url() + " is a bucket"};
  }
  const std::string marker = path.Prefix();
  bool marked = false;
  bool occupied = !UnstoredFiles(store, {path.bucket, marker, true}).empty();
  RETURN_IF_ERROR(store.List({path.bucket, marker, true, 2}, [&](const ListPage& page) {
    for (const ObjectInfo& object : page.objects) {
      (object.name.key == marker ? marked : occupied) = true;
    }
    occupied = occupied || !page.prefixes.empty();
    return !occupied;
  }));
  if (occupied) {
    return {Code::kFailedPrecondition, path.Url() + ": Directory not empty", ENOTEMPTY};
  }
  RETURN_IF_ERROR(marked ? store.Delete({path.bucket, marker}) : WhyNoFolder(store, path));
  return DeleteBareMarker(store, path);
}

Status DeleteTree(const ObjectStore& store, const Path& path, Undeleted* undeleted) {
  *undeleted = {0, 1};
  Entry entry;
  RETURN_IF_ERROR(Stat(store, path, &entry));
  if (entry.kind == Kind::kFile) {
    const Status status = DeleteObject(store, path);
    *undeleted = {status.ok() ? 0U : 1U, 0};
    return status;
  }
  // Markers go last and deepest first, for stores with real directories.
  std::vector<std::string> markers;
  Status status;
  RETURN_IF_ERROR(store.List({path.bucket, path.Prefix()}, [&](const ListPage& page) {
    std::vector<std::string> files;
    for (const ObjectInfo& object : page.objects) {
      const std::string& key = object.name.key;
      (key.back() == '/' ? markers : files).push_back(key);
    }
    const Status deleted = store.DeleteMany(path.bucket, &files);
    if (status.ok()) status = deleted;
    undeleted->files += files.size();
    return deleted.ok() || deleted.code() == Code::kPermissionDenied;
  }));
  RETURN_IF_ERROR(status);
  RETURN_IF_ERROR(TellWriters(store, {path.bucket, path.Prefix(), true}));
  std::sort(markers.rbegin(), markers.rend());
  status = store.DeleteMany(path.bucket, &markers);
  undeleted->folders = markers.size();
  return status.ok() ? DeleteBareMarker(store, path) : status;
}

}  // namespace s3e
