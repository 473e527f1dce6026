#include "tf_s3e_filesystem/native/filesystem/lookup.h"

#include <map>
#include <utility>

#include "tf_s3e_filesystem/native/filesystem/parallel.h"

namespace s3e {
namespace {

Entry FolderEntry(ObjectName name) {
  Entry entry{Kind::kFolder, {}};
  entry.object.name = std::move(name);
  return entry;
}

Status LookupFile(const ObjectStore& store, const Path& path, Entry* entry) {
  *entry = {};
  if (!path.CanBeFile()) return {};
  const Status status = store.Head(path.Object(), &entry->object);
  if (status.code() == Code::kNotFound) return {};
  // Stores that keep real directories, SeaweedFS for one, answer for them too.
  const bool is_directory = entry->object.size == 0 && entry->object.etag.empty();
  if (status.ok() && !is_directory) entry->kind = Kind::kFile;
  return status;
}

// Whether LookupFile has left no doubt. A policy for "home/alice/*" refuses a HEAD of "home/alice"
// and yet allows the listing that shows it to be a folder.
bool IsConclusive(const Status& headed, const Entry& entry) {
  return headed.ok() ? entry.kind == Kind::kFile : headed.code() != Code::kPermissionDenied;
}

Status Conclude(const Path& path, const Status& headed, const Status& listed, bool is_folder,
                Entry* entry) {
  if (!listed.ok() || !is_folder) return headed.ok() ? listed : headed;
  *entry = FolderEntry(path.Object());
  return {};
}

Status Missing(const Path& path) {
  return {Code::kNotFound, path.Url() + ": No such file or directory"};
}

// Adds what a listed key implies below `start`: each folder on the way, and the
// object if it is one. Stops at a name that no path can spell.
void AddEntries(const ObjectInfo& object, size_t start, std::map<std::string, Entry>* entries) {
  const std::string& key = object.name.key;
  while (start < key.size()) {
    const size_t slash = key.find('/', start);
    const std::string name = key.substr(start, slash - start);
    if (name.empty() || name == "." || name == "..") return;
    if (slash == std::string::npos) {
      (*entries)[key] = {Kind::kFile, object};
      return;
    }
    const std::string folder = key.substr(0, slash);
    entries->try_emplace(folder + "/", FolderEntry({object.name.bucket, folder}));
    start = slash + 1;
  }
}

}  // namespace

Status IsFolder(const ObjectStore& store, const Path& path, bool* is_folder) {
  *is_folder = path.IsRoot();
  return store.List({path.bucket, path.Prefix(), true, 1}, [&](const ListPage&) {
    *is_folder = true;
    return false;
  });
}

Status Lookup(const ObjectStore& store, const Path& path, Entry* entry) {
  const Status headed = LookupFile(store, path, entry);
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
    if (index == 0) headed = LookupFile(store, path, entry);
    if (index == 1) listed = IsFolder(store, path, &is_folder);
    return Status();
  }));
  return IsConclusive(headed, *entry) ? headed : Conclude(path, headed, listed, is_folder, entry);
}

Status Stat(const ObjectStore& store, const Path& path, Entry* entry) {
  RETURN_IF_ERROR(Lookup(store, path, entry));
  return entry->kind == Kind::kMissing ? Missing(path) : Status();
}

Status WhyNoFolder(const ObjectStore& store, const Path& path) {
  Path file = path;
  file.folder_only = false;
  Entry entry;
  RETURN_IF_ERROR(LookupFile(store, file, &entry));
  return entry.kind == Kind::kFile ? IsAFile(path) : Missing(path);
}

Status ListMatching(const ObjectStore& store, const Path& folder, const Selection& selection,
                    std::vector<Entry>* entries, bool* exists) {
  const std::string prefix = folder.Prefix();
  std::map<std::string, Entry> found;
  *exists = false;
  ListQuery query{folder.bucket, prefix + selection.stem, !selection.recursive};
  if (!selection.start_after.empty()) query.start_after = prefix + selection.start_after;
  RETURN_IF_ERROR(store.List(query, [&](const ListPage& page) {
    *exists = true;
    for (const ObjectInfo& object : page.objects) {
      AddEntries(object, prefix.size(), &found);
    }
    for (const std::string& inner : page.prefixes) {
      AddEntries(FolderEntry({folder.bucket, inner}).object, prefix.size(), &found);
    }
    return true;
  }));
  entries->clear();
  entries->reserve(found.size());
  for (auto& [key, entry] : found) entries->push_back(std::move(entry));
  return {};
}

Status ListFolder(const ObjectStore& store, const Path& folder, const Selection& selection,
                  std::vector<Entry>* entries) {
  bool exists = false;
  RETURN_IF_ERROR(ListMatching(store, folder, selection, entries, &exists));
  return exists || folder.IsRoot() || !selection.start_after.empty() ? Status()
                                                                     : WhyNoFolder(store, folder);
}

}  // namespace s3e
