#include "tf_darshan/native/record/path.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstring>

namespace tf_darshan {
namespace {

bool EndsWith(std::string_view text, std::string_view suffix) {
  return text.size() >= suffix.size() && text.substr(text.size() - suffix.size()) == suffix;
}

bool IsProfilerOutput(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return name.find(".tfevents.") != name.npos || EndsWith(name, ".xplane.pb") ||
         EndsWith(name, ".darshan") || EndsWith(name, ".iojob.json") ||
         path.find("/plugins/profile/") != path.npos || EndsWith(path, "/plugins/profile");
}

}  // namespace

bool Path::Resolve(int directory_fd, std::string_view name) {
  if (!name.empty() && name[0] == '/') {
    length_ = 0;
  } else if (directory_fd != AT_FDCWD) {
    if (!OfDescriptor(directory_fd)) return false;
  } else {
    // The system call, because libc's getcwd may allocate.
    const long with_zero = syscall(SYS_getcwd, text_, sizeof(text_));
    if (with_zero <= 0 || text_[0] != '/') return false;
    length_ = with_zero - 1;
  }
  if (length_ == 1) length_ = 0;
  while (!name.empty()) {
    const std::string_view part = name.substr(0, name.find('/'));
    name.remove_prefix(std::min(part.size() + 1, name.size()));
    if (part == "..") {
      length_ = view().rfind('/');
    } else if (!part.empty() && part != ".") {
      if (length_ + 1 + part.size() > sizeof(text_)) return false;
      text_[length_++] = '/';
      std::memcpy(text_ + length_, part.data(), part.size());
      length_ += part.size();
    }
  }
  return true;
}

bool Path::OfDescriptor(int fd) {
  char link[32] = "/proc/self/fd/";
  std::to_chars(link + std::strlen(link), link + sizeof(link) - 1, fd);
  const ssize_t length = readlink(link, text_, sizeof(text_));
  if (length <= 0 || text_[0] != '/') return false;
  length_ = length;
  constexpr std::string_view kDeleted = " (deleted)";
  if (!EndsWith(view(), kDeleted)) return true;
  length_ -= kDeleted.size();
  return view().substr(0, 7) != "/memfd:";
}

bool IsUrl(std::string_view path) {
  const size_t slash = path.find('/');
  return slash != path.npos && slash > 0 && path.substr(slash - 1, 3) == "://";
}

bool IsUnder(std::string_view path, std::string_view folder) {
  if (!folder.empty() && folder.back() == '/') folder.remove_suffix(1);
  return path.substr(0, folder.size()) == folder &&
         (path.size() == folder.size() || path[folder.size()] == '/');
}

void PathFilter::Add(std::string_view folder, bool recorded) {
  const auto position = std::find_if(rules_.begin(), rules_.end(), [&](const Rule& rule) {
    return rule.folder.size() <= folder.size();
  });
  rules_.insert(position, Rule{std::string(folder), recorded});
}

bool PathFilter::Records(std::string_view path) const {
  const auto rule = std::find_if(rules_.begin(), rules_.end(), [&](const Rule& candidate) {
    return IsUnder(path, candidate.folder);
  });
  return (rule == rules_.end() ? default_ : rule->recorded) && !IsProfilerOutput(path);
}

}  // namespace tf_darshan
