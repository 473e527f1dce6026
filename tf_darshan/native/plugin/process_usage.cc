#include "tf_darshan/native/plugin/process_usage.h"

#include <glob.h>
#include <sys/resource.h>

#include <memory>
#include <string>

#include "tf_darshan/native/record/clock.h"
#include "tf_darshan/native/record/proc_file.h"

namespace tf_darshan {
namespace {

std::map<std::string, int64_t> BytesOfChildren() {
  std::map<std::string, int64_t> bytes;
  glob_t threads{};  // Darshan would keep a directory_iterator's descriptor, as it does a stream's.
  glob("/proc/self/task/*/children", GLOB_NOSORT, nullptr, &threads);
  const std::unique_ptr<glob_t, void (*)(glob_t*)> freed(&threads, &globfree);
  for (size_t i = 0; i < threads.gl_pathc; ++i) {
    std::istringstream children = ReadProcFile(threads.gl_pathv[i]);
    for (std::string pid; children >> pid;) {
      std::string label;
      int64_t read = 0;
      int64_t written = 0;
      ReadProcFile("/proc/" + pid + "/io") >> label >> read >> label >> written;
      bytes[pid] = read + written;
    }
  }
  return bytes;
}

}  // namespace

ProcessUsage ProcessUsage::Now() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return {ReadClock(CLOCK_PROCESS_CPUTIME_ID), usage.ru_majflt, BytesOfChildren()};
}

int64_t ProcessUsage::BytesOfChildrenSince(const ProcessUsage& earlier) const {
  int64_t total = 0;
  for (const auto& [pid, bytes] : bytes_of_children) {
    const auto before = earlier.bytes_of_children.find(pid);
    total += bytes - (before == earlier.bytes_of_children.end() ? 0 : before->second);
  }
  return total;
}

int64_t BytesMapped(const PathFilter& filter) {
  std::istringstream maps = ReadProcFile("/proc/self/maps");
  int64_t total = 0;
  // A file's mappings are listed together. If one of them is executable, it is a library.
  std::string file;
  int64_t bytes = 0;
  bool is_library = false;
  const auto finish_file = [&] {
    if (!is_library && !file.empty() && filter.Records(file)) total += bytes;
  };
  for (std::string line; std::getline(maps, line);) {
    const size_t slash = line.find('/');
    if (slash == line.npos || line.find(" (deleted)") != line.npos) continue;
    if (line.compare(slash, line.npos, file) != 0) {
      finish_file();
      file = line.substr(slash);
      bytes = 0;
      is_library = false;
    }
    char* next = nullptr;
    const uint64_t start = std::strtoull(line.c_str(), &next, 16);
    bytes += static_cast<int64_t>(std::strtoull(next + 1, &next, 16) - start);
    is_library |= next[3] == 'x';
  }
  finish_file();
  return total;
}

}  // namespace tf_darshan
