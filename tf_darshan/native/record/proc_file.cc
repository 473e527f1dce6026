#include "tf_darshan/native/record/proc_file.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace tf_darshan {

std::istringstream ReadProcFile(const std::string& path) {
  const long fd = syscall(SYS_openat, AT_FDCWD, path.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return {};
  std::string text;
  char buffer[4096];
  for (long count = 0; (count = syscall(SYS_read, fd, buffer, sizeof(buffer))) > 0;) {
    text.append(buffer, count);
  }
  syscall(SYS_close, fd);
  return std::istringstream(text);
}

}  // namespace tf_darshan
