// TensorFlow's operations on paths.

#include <cstdlib>
#include <cstring>
#include <set>
#include <string>
#include <vector>

#include "tf_s3e_filesystem/native/filesystem/glob.h"
#include "tf_s3e_filesystem/native/filesystem/lookup.h"
#include "tf_s3e_filesystem/native/filesystem/transfer.h"
#include "tf_s3e_filesystem/native/filesystem/tree.h"
#include "tf_s3e_filesystem/native/plugin/reporting.h"
#include "tf_s3e_filesystem/native/plugin/tables.h"

namespace s3e {
namespace {

template <auto kOperation>
void OnPath(const TF_Filesystem*, const char* url, TF_Status* status) {
  ReportAt(url, status, [](const Location& at) { return kOperation(*at.store, at.path); });
}

template <auto kOperation>
void OnTwoPaths(const TF_Filesystem*, const char* source, const char* target, TF_Status* status) {
  ReportAt(source, status, [&](const Location& at) {
    Path to;
    RETURN_IF_ERROR(ParsePath(target, &to));
    return kOperation(at.store, at.path, to);
  });
}

// TensorFlow frees the array and its strings.
template <auto kOperation>
int OnPathForNames(const TF_Filesystem*, const char* url, char*** out, TF_Status* status) {
  std::vector<std::string> names;
  const auto find = [&](const Location& at) { return kOperation(*at.store, at.path, &names); };
  if (!ReportAt(url, status, find)) return -1;
  *out = static_cast<char**>(std::calloc(names.size(), sizeof(char*)));
  for (size_t i = 0; i < names.size(); ++i) (*out)[i] = strdup(names[i].c_str());
  return static_cast<int>(names.size());
}

Status Exists(const ObjectStore& store, const Path& path) {
  Entry entry;
  return Stat(store, path, &entry);
}

Status Children(const ObjectStore& store, const Path& path, std::vector<std::string>* names) {
  std::vector<Entry> entries;
  RETURN_IF_ERROR(ListFolder(store, path, {}, &entries));
  const size_t start = path.Prefix().size();
  std::set<std::string> distinct;
  for (const Entry& entry : entries) distinct.insert(entry.object.name.key.substr(start));
  names->assign(distinct.begin(), distinct.end());
  return {};
}

void GetStatistics(const TF_Filesystem*, const char* url, TF_FileStatistics* out,
                   TF_Status* status) {
  Entry entry;
  if (ReportAt(url, status, [&](Location& at) { return StatAt(at, &entry); })) {
    *out = {static_cast<int64_t>(entry.object.size), entry.object.mtime_ns,
            entry.kind == Kind::kFolder};
  }
}

// TensorFlow ignores the result and goes by the status, so a file must be a failure.
bool IsDirectory(const TF_Filesystem*, const char* url, TF_Status* status) {
  return ReportAt(url, status, [](const Location& at) {
    Entry entry;
    RETURN_IF_ERROR(Stat(*at.store, at.path, &entry));
    return entry.kind == Kind::kFolder ? Status() : IsAFile(at.path);
  });
}

void DeleteRecursively(const TF_Filesystem*, const char* url, uint64_t* files, uint64_t* folders,
                       TF_Status* status) {
  Undeleted undeleted{0, 1};
  ReportAt(url, status,
           [&](const Location& at) { return DeleteTree(*at.store, at.path, &undeleted); });
  *files = undeleted.files;
  *folders = undeleted.folders;
}

}  // namespace

void AddPathFunctions(TF_FilesystemOps* table) {
  table->create_dir = OnPath<MakeFolder>;
  table->recursively_create_dir = OnPath<MakeFolders>;
  table->delete_file = OnPath<DeleteFile>;
  table->delete_dir = OnPath<DeleteEmptyFolder>;
  table->delete_recursively = DeleteRecursively;
  table->rename_file = OnTwoPaths<Rename>;
  table->copy_file = OnTwoPaths<Copy>;
  table->path_exists = OnPath<Exists>;
  table->stat = GetStatistics;
  table->is_directory = IsDirectory;
  table->get_children = OnPathForNames<Children>;
  table->get_matching_paths = OnPathForNames<Glob>;
  // The default would drop the bucket.
  table->translate_name = [](const TF_Filesystem*, const char* url) { return strdup(url); };
}

}  // namespace s3e
