#include "tf_s3e_filesystem/native/filesystem/glob.h"

#include <fnmatch.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "tf_s3e_filesystem/native/filesystem/lookup.h"
#include "tf_s3e_filesystem/native/filesystem/parallel.h"

namespace s3e {
namespace {

struct Level {
  std::string pattern;
  bool last = false;
  bool folders_only = false;
};

Status MatchIn(const ObjectStore& store, const Path& folder, const Level& level,
               std::vector<Path>* matches) {
  const size_t wildcard = level.pattern.find_first_of("*?[\\");
  if (wildcard == std::string::npos) {
    Path child = folder.Child(level.pattern);
    child.folder_only = level.folders_only;
    // On the way down, the next listing shows whether the folder is there.
    Entry entry;
    if (level.last) RETURN_IF_ERROR(Lookup(store, child, &entry));
    if (!level.last || entry.kind != Kind::kMissing) matches->push_back(child);
    return {};
  }
  std::vector<Entry> entries;
  bool exists = false;
  RETURN_IF_ERROR(
      ListMatching(store, folder, {false, level.pattern.substr(0, wildcard)}, &entries, &exists));
  const size_t start = folder.Prefix().size();
  for (const Entry& entry : entries) {
    if (level.folders_only && entry.kind != Kind::kFolder) continue;
    const std::string name = entry.object.name.key.substr(start);
    if (fnmatch(level.pattern.c_str(), name.c_str(), FNM_PATHNAME) == 0) {
      matches->push_back(folder.Child(name));
    }
  }
  return {};
}

}  // namespace

Status Glob(const ObjectStore& store, const Path& pattern, std::vector<std::string>* urls) {
  std::vector<Path> paths = {{pattern.scheme, pattern.bucket, "", false}};
  if (pattern.IsRoot()) {
    Entry root;
    RETURN_IF_ERROR(Lookup(store, pattern, &root));
  }
  for (size_t start = 0; start < pattern.key.size();) {
    const size_t end = std::min(pattern.key.find('/', start), pattern.key.size());
    const bool last = end == pattern.key.size();
    const Level level{pattern.key.substr(start, end - start), last, !last || pattern.folder_only};
    std::vector<std::vector<Path>> matches(paths.size());
    RETURN_IF_ERROR(ParallelFor(
        paths.size(), [&](size_t i) { return MatchIn(store, paths[i], level, &matches[i]); }));
    paths.clear();
    for (auto& some : matches) {
      std::move(some.begin(), some.end(), std::back_inserter(paths));
    }
    start = end + 1;
  }
  urls->clear();
  for (const Path& path : paths) urls->push_back(path.Url());
  std::sort(urls->begin(), urls->end());
  urls->erase(std::unique(urls->begin(), urls->end()), urls->end());
  return {};
}

}  // namespace s3e
