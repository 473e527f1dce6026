#include "tf_darshan/native/plugin/ledger_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

namespace tf_darshan {
namespace {

[[noreturn]] void Fail(int error) {
  throw std::system_error(error, std::generic_category(), "no memory to share with workers");
}

Ledger* Map(int fd) {
  void* memory = mmap(nullptr, sizeof(Ledger), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (memory == MAP_FAILED) Fail(errno);
  return static_cast<Ledger*>(memory);
}

}  // namespace

// Not in /dev/shm, which containers keep small: touching a page there may kill the process.
Ledger* CreateLedger(const std::string& name, std::string* path) {
  constexpr unsigned kCloseOnExec = 1;  // MFD_CLOEXEC
  const auto fd = static_cast<int>(syscall(SYS_memfd_create, name.c_str(), kCloseOnExec));
  if (fd < 0 || ftruncate(fd, sizeof(Ledger)) != 0) Fail(errno);
  *path = "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(fd);
  return Map(fd);
}

Ledger* OpenLedger(const std::string& name, const std::string& path) {
  // The descriptor, or the pid, may have gone to something else.
  if (std::filesystem::read_symlink(path).string().find(name) == std::string::npos) Fail(ESTALE);
  const int fd = open(path.c_str(), O_RDWR | O_CLOEXEC);
  if (fd < 0) Fail(errno);
  Ledger* ledger = Map(fd);
  close(fd);
  return ledger;
}

}  // namespace tf_darshan
