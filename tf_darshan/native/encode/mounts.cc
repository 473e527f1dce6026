#include "tf_darshan/native/encode/mounts.h"

#include <sys/sysmacros.h>

#include <algorithm>
#include <sstream>

#include "tf_darshan/native/record/path.h"
#include "tf_darshan/native/record/proc_file.h"

namespace tf_darshan {
namespace {

// The kernel writes a space, tab, line end or backslash as a backslash and three octal digits.
std::string Unescape(std::string text) {
  for (size_t at = 0; (at = text.find('\\', at)) != text.npos && at + 3 < text.size(); ++at) {
    text.replace(at, 4, 1, static_cast<char>(std::stoi(text.substr(at + 1, 3), nullptr, 8)));
  }
  return text;
}

}  // namespace

Mounts::Mounts(const char* mountinfo) {
  std::istringstream file = ReadProcFile(mountinfo);
  for (std::string line; std::getline(file, line);) {
    std::istringstream fields(line);
    std::string skipped;
    std::string point;
    std::string filesystem;
    unsigned major = 0;
    unsigned minor = 0;
    char colon = 0;
    fields >> skipped >> skipped >> major >> colon >> minor >> skipped >> point;
    while (fields >> skipped && skipped != "-") {
    }
    if (fields >> filesystem) {
      mounts_.push_back({Unescape(point), filesystem, static_cast<int64_t>(makedev(major, minor))});
    }
  }
  std::reverse(mounts_.begin(), mounts_.end());
  std::stable_sort(mounts_.begin(), mounts_.end(),
                   [](const Mount& a, const Mount& b) { return a.point.size() > b.point.size(); });
}

Location Mounts::Find(std::string_view path, int64_t device) const {
  if (IsUrl(path)) {
    const size_t scheme = path.find(':');
    return {path.substr(0, path.find('/', scheme + 3)), path.substr(0, scheme)};
  }
  const Mount* by_path = nullptr;
  const Mount* by_device = nullptr;
  for (const Mount& mount : mounts_) {
    const bool holds = IsUnder(path, mount.point);
    if (mount.device == device) by_device = &mount;
    if (holds && by_path == nullptr) by_path = &mount;
    if (holds && mount.device == device) break;
  }
  // Overlay and btrfs give files a device that no mount has.
  const Mount* mount = by_device != nullptr ? by_device : by_path;
  return mount == nullptr ? Location{} : Location{mount->point, mount->filesystem};
}

}  // namespace tf_darshan
