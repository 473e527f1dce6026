#include "tf_s3e_filesystem/native/prefetch/memory/memory_limit.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "tf_s3e_filesystem/native/base/read_options.h"

namespace s3e {
namespace {

// A container often sees its own group as the root, so the upper levels matter
// even when the lower ones are missing.
void Tighten(const std::string& mount, std::string group, const char* file,
             std::optional<uint64_t>* limit) {
  while (true) {
    uint64_t bytes = 0;
    // "max" fails to parse, as it should.
    if (std::ifstream(mount + group + file) >> bytes) {
      *limit = std::min(bytes, limit->value_or(bytes));
    }
    const size_t slash = group.rfind('/');
    if (slash == std::string::npos) return;
    group.resize(slash);
  }
}

}  // namespace

std::optional<uint64_t> CgroupMemoryLimit(const std::string& root) {
  std::optional<uint64_t> limit;
  std::ifstream groups(root + "/proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string group;
  while (std::getline(groups, id, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, group)) {
    if (controllers.empty()) {
      Tighten(root + "/sys/fs/cgroup", group, "/memory.max", &limit);
      Tighten(root + "/sys/fs/cgroup", group, "/memory.high", &limit);
    } else if (controllers.find("memory") != std::string::npos) {
      Tighten(root + "/sys/fs/cgroup/memory", group, "/memory.limit_in_bytes", &limit);
    }
  }
  return limit;
}

uint64_t DefaultMemoryLimit(const std::string& root) {
  const uint64_t machine =
      static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
  const uint64_t available = std::min(machine, CgroupMemoryLimit(root).value_or(machine));
  return std::clamp(available / 4, kMiB, 512 * kMiB);
}

}  // namespace s3e
