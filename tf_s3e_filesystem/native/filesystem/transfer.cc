#include "tf_s3e_filesystem/native/filesystem/transfer.h"

#include <algorithm>
#include <cerrno>
#include <iterator>
#include <string>
#include <vector>

#include "tf_s3e_filesystem/native/client/protocol/encoding.h"
#include "tf_s3e_filesystem/native/filesystem/lookup.h"
#include "tf_s3e_filesystem/native/filesystem/parallel.h"
#include "tf_s3e_filesystem/native/store/multipart_upload.h"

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

// `copied` gets the source's keys.
Status CopyFolder(const StorePtr& store, const Path& source, const Path& target,
                  std::vector<std::string>* copied) {
  std::vector<ObjectInfo> objects;
  RETURN_IF_ERROR(store->List({source.bucket, source.Prefix()}, [&](ListPage page) {
    std::move(page.objects.begin(), page.objects.end(), std::back_inserter(objects));
    return true;
  }));
  for (const ObjectInfo& object : objects) copied->push_back(object.name.key);
  const size_t start = source.Prefix().size();
  return ParallelFor(objects.size(), [&](size_t i) {
    const ObjectInfo& object = objects[i];
    const ObjectName name{target.bucket, target.Prefix() + object.name.key.substr(start)};
    if (name.key.empty()) return Status();  // A bucket needs no marker.
    // Not every store can copy a marker.
    std::string etag;
    return name.key.back() == '/' && object.size == 0 ? store->Put(name, {}, {}, kAnything, &etag)
                                                      : CopyObject(store, object, name);
  });
}

Status Transfer(const StorePtr& store, const Path& source, const Path& target, bool delete_source) {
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
    return delete_source ? store->Delete(source.Object()) : Status();
  }
  RETURN_IF_ERROR(looked_up);
  RETURN_IF_ERROR(CheckFolderTarget(*store, source, target, to.kind));
  std::vector<std::string> keys;
  RETURN_IF_ERROR(CopyFolder(store, source, target, &keys));
  if (!delete_source) return {};
  // Each marker after what its folder holds.
  std::sort(keys.rbegin(), keys.rend());
  return store->DeleteMany(source.bucket, &keys);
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
