#include "tf_darshan/native/darshan/record_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string>

#include "tf_darshan/native/record/proc_file.h"

namespace tf_darshan {

void ReleaseZeroPages(char* begin, size_t bytes) {
  const uintptr_t page = getpagesize();
  char* first = begin + (page - reinterpret_cast<uintptr_t>(begin) % page);
  char* last = first;
  while (last + page <= begin + bytes && last[0] == 0 &&
         std::memcmp(last, last + 1, page - 1) == 0) {
    last += page;
  }
  madvise(first, last - first, MADV_DONTNEED);
}

bool DetachMappedLog(void* header) {
  std::istringstream maps = ReadProcFile("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    char* next = nullptr;
    const uint64_t start = std::strtoull(line.c_str(), &next, 16);
    if (start != reinterpret_cast<uintptr_t>(header)) continue;
    if (line.find("_mmap-log-") == line.npos) return false;
    const uint64_t end = std::strtoull(next + 1, nullptr, 16);
    const std::string path = line.substr(line.find('/'));
    // System calls, since a preloaded Darshan would count libc's functions as the job's.
    const long fd = syscall(SYS_openat, AT_FDCWD, path.c_str(), O_RDONLY | O_CLOEXEC);
    if (fd < 0) return true;
    syscall(SYS_mmap, header, end - start, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED, fd, 0);
    syscall(SYS_close, fd);
    syscall(SYS_unlinkat, AT_FDCWD, path.c_str(), 0);
    return true;
  }
  return false;
}

}  // namespace tf_darshan
