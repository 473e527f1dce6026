#include "tf_s3e_filesystem/native/filesystem/transfer.h"

#include <algorithm>
#include <cerrno>
#include <iterator>
#include <string>
#include <vector>

#include "tf_s3e_filesystem/native/client/protocol/encoding.h"
#include "tf_s3e_filesystem/native/filesystem/lookup.h"
#include "tf_s3e_filesystem/native/filesystem/open_files.h"
#include "tf_s3e_filesystem/native/filesystem/parallel.h"
#include "tf_s3e_filesystem/native/filesystem/tree.h"
#include "tf_s3e_filesystem/native/filesystem/writer.h"
#include "tf_s3e_filesystem/native/store/copying.h"

namespace s3e {
namespace {

using StorePtr = std::shared_ptr<const ObjectStore>;

Status CheckFolderTarget(const ObjectStore& store, const Path& source, const Path& target,
                         Kind found) {
  if (source.bucket == target.bucket && StartsWith(target.Prefix(), source.Prefix())) {
    return {Code::kInvalidArgument, "a folder cannot go inside itself"};
  }
  if (found == Kind::kFile) return IsAFile(target);
  std::vector<Entry> entries;
  if (found == Kind::kFolder) {
    RETURN_IF_ERROR(ListFolder(store, target, {}, &entries));
  }
  if (entries.empty()) return {};
  return {Code::kFailedPrecondition, target.Url() + ": Directory not empty", ENOTEMPTY};
}

bool IsMarker(const ObjectInfo& object) {
  return object.name.key.back() == '/' && object.size == 0;
}

// Where a key of `source`, or the file itself, goes.
ObjectName Destination(const ObjectName& name, const Path& source, const Path& target) {
  if (name.key == source.key) return target.Object();
  return {target.bucket, target.Prefix() + name.key.substr(source.Prefix().size())};
}

Status DeleteCopied(const ObjectStore& store, const ObjectInfo& object) {
  Status status = store.Delete(object.name, object.etag);
  return status.error_number() == ESTALE ? Status() : status;
}

// `copied` gets the versions that were copied.
Status CopyFolder(const StorePtr& store, const Path& source, const Path& target,
                  std::vector<ObjectInfo>* copied) {
  RETURN_IF_ERROR(store->List({source.bucket, source.Prefix()}, [&](ListPage page) {
    std::move(page.objects.begin(), page.objects.end(), std::back_inserter(*copied));
    return true;
  }));
  // A folder that only a typed marker made.
  if (copied->empty() && !source.IsRoot()) copied->push_back({{source.bucket, source.Prefix()}});
  return ParallelFor(copied->size(), [&](size_t i) {
    ObjectInfo& object = (*copied)[i];
    const ObjectName name = Destination(object.name, source, target);
    if (name.key.empty()) return Status();  // A bucket needs no marker.
    // Not every store can copy a marker.
    std::string etag;
    if (IsMarker(object)) return store->Put(name, {}, {}, kAnything, &etag);
    ObjectInfo described;
    RETURN_IF_ERROR(store->Head(object.name, &described));
    object.etag = described.etag;
    return CopyObject(store, std::move(described), name);
  });
}

Status DeleteFolder(const ObjectStore& store, const Path& folder,
                    const std::vector<ObjectInfo>& copied) {
  RETURN_IF_ERROR(ParallelFor(copied.size(), [&](size_t i) {
    return IsMarker(copied[i]) ? Status() : DeleteCopied(store, copied[i]);
  }));
  // Each marker after what its folder holds.
  std::vector<std::string> markers;
  for (const ObjectInfo& object : copied) {
    if (IsMarker(object)) markers.push_back(object.name.key);
  }
  std::sort(markers.rbegin(), markers.rend());
  RETURN_IF_ERROR(store.DeleteMany(folder.bucket, &markers));
  return DeleteBareMarker(store, folder);
}

Status Transfer(const StorePtr& store, const Path& source, const Path& target, bool delete_source) {
  const KeyMatch file{source.bucket, source.key};
  const KeyMatch contents{source.bucket, source.Prefix(), true};
  for (const KeyMatch& open : {file, contents}) {
    RETURN_IF_ERROR(VisitOpenFiles(
        *store, open, [](Writer& writer, const ObjectName&) { return writer.Flush(); }));
  }
  Entry from;
  Entry to;
  Status looked_up;
  RETURN_IF_ERROR(ParallelFor(2, [&](size_t index) {
    if (index == 0) return Stat(*store, source, &from);
    looked_up = LookupTarget(*store, target, &to);
    return Status();
  }));
  if (source.bucket == target.bucket && source.key == target.key) return {};

  if (from.kind == Kind::kFile) {
    // The right to write a key does not imply the right to look at it.
    if (looked_up.code() != Code::kPermissionDenied) {
      RETURN_IF_ERROR(looked_up);
    }
    if (to.kind == Kind::kFolder || !target.CanBeFile()) {
      return IsAFolder(target);
    }
    RETURN_IF_ERROR(CopyObject(store, from.object, target.Object()));
    if (!delete_source) return {};
    RETURN_IF_ERROR(DeleteCopied(*store, from.object));
  } else {
    RETURN_IF_ERROR(looked_up);
    RETURN_IF_ERROR(CheckFolderTarget(*store, source, target, to.kind));
    std::vector<ObjectInfo> copied;
    RETURN_IF_ERROR(CopyFolder(store, source, target, &copied));
    if (!delete_source) return {};
    RETURN_IF_ERROR(DeleteFolder(*store, source, copied));
  }
  return VisitOpenFiles(*store, from.kind == Kind::kFile ? file : contents,
                        [&](Writer& writer, const ObjectName& name) {
                          return writer.OnRenamed(Destination(name, source, target));
                        });
}

}  // namespace

Status Copy(const StorePtr& store, const Path& source, const Path& target) {
  return Transfer(store, source, target, false)
      .WithContext("copying " + source.Url() + " to " + target.Url());
}

Status Rename(const StorePtr& store, const Path& source, const Path& target) {
  return Transfer(store, source, target, true)
      .WithContext("renaming " + source.Url() + " to " + target.Url());
}

}  // namespace s3e
