#include "tf_s3e_filesystem/native/filesystem/lookup.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "tf_s3e_filesystem/native/filesystem/open_files.h"
#include "tf_s3e_filesystem/native/filesystem/parallel.h"

namespace s3e {
namespace {

Entry FolderEntry(ObjectName name) {
  Entry entry{Kind::kFolder, {}};
  entry.object.name = std::move(name);
  return entry;
}

// s3fs and Swift say so of a marker.
bool IsTypedAsFolder(const ObjectInfo& object) {
  return std::any_of(object.metadata.begin(), object.metadata.end(), [](const auto& header) {
    return header.first == "content-type" &&
           (header.second == "application/x-directory" || header.second == "application/directory");
  });
}

Status LookupObject(const ObjectStore& store, const Path& path, Entry* entry) {
  *entry = {};
  if (!path.CanBeFile()) return {};
  const auto unstored = UnstoredFiles(store, {path.bucket, path.key});
  Status status = store.Head(path.Object(), &entry->object);
  const ObjectInfo& object = entry->object;
  if (status.code() == Code::kNotFound || status.code() == Code::kPermissionDenied) {
    if (!unstored.empty()) *entry = {Kind::kFile, unstored.front()};
    return unstored.empty() && status.code() != Code::kNotFound ? status : Status();
  }
  RETURN_IF_ERROR(status);
  // Stores that keep real directories, SeaweedFS for one, answer for them too, with no ETag.
  if (object.size == 0 && object.etag.empty()) return {};
  entry->kind = Kind::kFile;
  if (object.size == 0 && IsTypedAsFolder(object)) *entry = FolderEntry(path.Object());
  return {};
}

// Whether LookupObject has left no doubt. A policy for "home/alice/*" refuses a HEAD of
// "home/alice" and yet allows the listing that shows it to be a folder.
bool IsConclusive(const Status& headed, const Entry& entry) {
  if (!headed.ok()) return headed.code() != Code::kPermissionDenied;
  return entry.kind == Kind::kFolder || entry.object.size > 0;
}

Status Conclude(const Path& path, const Status& headed, const Status& listed, bool is_folder,
                Entry* entry) {
  // The right to read an empty file is enough to find it.
  if (entry->kind == Kind::kFile && listed.code() == Code::kPermissionDenied) return {};
  if (!listed.ok() || !is_folder) return headed.ok() ? listed : headed;
  *entry = FolderEntry(path.Object());
  return {};
}

Status Missing(const Path& path) {
  return {Code::kNotFound, path.Url() + ": No such file or directory"};
}

// Adds what a listed key implies below `start`: each folder on the way, and the object if it is
// one. False if it stopped at a name that no path can spell.
bool AddEntries(const ObjectInfo& object, size_t start, std::map<std::string, Entry>* entries) {
  const std::string& key = object.name.key;
  while (start < key.size()) {
    const size_t slash = key.find('/', start);
    const std::string name = key.substr(start, slash - start);
    if (name.empty() || name == "." || name == ".." || name.find('\0') != std::string::npos) {
      return false;
    }
    if (slash == std::string::npos) {
      if (object.size > 0 || entries->count(key + "/") == 0)
        (*entries)[key] = {Kind::kFile, object};
      break;
    }
    const std::string folder = key.substr(0, slash);
    if (entries->try_emplace(folder + "/", FolderEntry({object.name.bucket, folder})).second) {
      // An empty object of the folder's name only marks it.
      const auto same = entries->find(folder);
      if (same != entries->end() && same->second.object.size == 0) entries->erase(same);
    }
    start = slash + 1;
  }
  return true;
}

// For an object that a listing has to leave out. That is harmless only for a folder's marker.
Status RefuseUnnamable(const ObjectInfo& object) {
  if (object.size == 0 && object.name.key.back() == '/') return {};
  return {Code::kFailedPrecondition,
          "the key '" + object.name.key + "' in s3://" + object.name.bucket +
              " has '//', '.' or '..' where a name should be, so no path can name it and it would "
              "be left out. Move it to a plain key with an S3 client, or delete it"};
}

Status RefuseAnyBelow(const ObjectStore& store, const ObjectName& prefix) {
  Status refusal;
  const Status listed = store.List({prefix.bucket, prefix.key}, [&](const ListPage& page) {
    for (const ObjectInfo& object : page.objects) {
      if (refusal.ok()) refusal = RefuseUnnamable(object);
    }
    return refusal.ok();
  });
  // A store that cannot hold such keys may refuse to look for them.
  return listed.ok() || listed.code() == Code::kInvalidArgument ? refusal : listed;
}

}  // namespace

Status IsFolder(const ObjectStore& store, const Path& path, bool* is_folder) {
  *is_folder = path.IsRoot() || !UnstoredFiles(store, {path.bucket, path.Prefix(), true}).empty();
  return store.List({path.bucket, path.Prefix(), true, 1}, [&](const ListPage&) {
    *is_folder = true;
    return false;
  });
}

Status Lookup(const ObjectStore& store, const Path& path, Entry* entry) {
  const Status headed = LookupObject(store, path, entry);
  if (IsConclusive(headed, *entry)) return headed;
  bool is_folder = false;
  const Status listed = IsFolder(store, path, &is_folder);
  return Conclude(path, headed, listed, is_folder, entry);
}

Status LookupTarget(const ObjectStore& store, const Path& path, Entry* entry) {
  bool is_folder = false;
  Status headed;
  Status listed;
  RETURN_IF_ERROR(ParallelFor(2, [&](size_t index) {
    if (index == 0) headed = LookupObject(store, path, entry);
    if (index == 1) listed = IsFolder(store, path, &is_folder);
    return Status();
  }));
  return IsConclusive(headed, *entry) ? headed : Conclude(path, headed, listed, is_folder, entry);
}

Status Stat(const ObjectStore& store, const Path& path, Entry* entry) {
  RETURN_IF_ERROR(Lookup(store, path, entry));
  return entry->kind == Kind::kMissing ? Missing(path) : Status();
}

Status HasBareMarker(const ObjectStore& store, const Path& folder, bool* has_marker) {
  *has_marker = false;
  if (folder.IsRoot()) return {};
  ObjectInfo object;
  Status status = store.Head(folder.Object(), &object);
  if (status.code() == Code::kNotFound || status.code() == Code::kPermissionDenied) return {};
  *has_marker = status.ok() && object.size == 0 && !object.etag.empty();
  return status;
}

Status WhyNoFolder(const ObjectStore& store, const Path& path) {
  Path file = path;
  file.folder_only = false;
  Entry entry;
  RETURN_IF_ERROR(LookupObject(store, file, &entry));
  if (entry.kind == Kind::kFolder) return {};
  return entry.kind == Kind::kFile ? IsAFile(path) : Missing(path);
}

Status ListMatching(const ObjectStore& store, const Path& folder, const Selection& selection,
                    std::vector<Entry>* entries, bool* exists) {
  const std::string prefix = folder.Prefix();
  const std::vector<std::string>& landmarks = selection.landmarks;
  std::mutex mutex;
  std::map<std::string, Entry> found;
  const ListQuery whole{folder.bucket, prefix + selection.stem, !selection.recursive};
  for (ObjectInfo& object : UnstoredFiles(store, {folder.bucket, whole.prefix, true})) {
    std::string& key = object.name.key;
    if (const size_t slash = key.find('/', prefix.size()); whole.fold && slash < key.size()) {
      key.resize(slash + 1);
    }
    AddEntries(object, prefix.size(), &found);
  }
  *exists = !found.empty();
  Status refusal;
  const auto take = [&](const ListPage& page) {
    const std::lock_guard lock(mutex);
    *exists = true;
    for (const ObjectInfo& object : page.objects) {
      if (refusal.ok() && !AddEntries(object, prefix.size(), &found)) {
        refusal = RefuseUnnamable(object);
      }
    }
    for (const std::string& inner : page.prefixes) {
      const ObjectName name{folder.bucket, inner};
      if (refusal.ok() && !AddEntries({name}, prefix.size(), &found)) {
        refusal = RefuseAnyBelow(store, name);
      }
    }
    return refusal.ok() && (selection.enough == 0 || found.size() < selection.enough);
  };
  RETURN_IF_ERROR(ParallelFor(landmarks.size() + 1, [&](size_t stretch) {
    ListQuery query = whole;
    if (stretch > 0) query.start_after = prefix + landmarks[stretch - 1];
    return store.List(query, [&](const ListPage& page) {
      return take(page) && (stretch == landmarks.size() || page.objects.empty() ||
                            page.objects.back().name.key < prefix + landmarks[stretch]);
    });
  }));
  RETURN_IF_ERROR(refusal);
  // What was sought may have been written to "folder/" + "/name".
  if (!*exists && !selection.stem.empty()) {
    RETURN_IF_ERROR(RefuseAnyBelow(store, {folder.bucket, prefix + "/" + selection.stem}));
  }
  entries->clear();
  entries->reserve(found.size());
  for (auto& [key, entry] : found) entries->push_back(std::move(entry));
  return {};
}

Status ListFolder(const ObjectStore& store, const Path& folder, const Selection& selection,
                  std::vector<Entry>* entries) {
  bool exists = false;
  RETURN_IF_ERROR(ListMatching(store, folder, selection, entries, &exists));
  return exists || folder.IsRoot() ? Status() : WhyNoFolder(store, folder);
}

}  // namespace s3e
