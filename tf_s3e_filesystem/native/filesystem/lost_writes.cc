#include "tf_s3e_filesystem/native/filesystem/lost_writes.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "tf_s3e_filesystem/native/base/per_process.h"

namespace s3e {
namespace {

struct Lost {
  std::atomic<bool> any{false};
};

// glibc lets a handler call exit, and goes on with the remaining handlers and the new status.
void FailTheExit(int status, void*) {
  if (status == 0 && AnyWriteWasLost()) std::exit(EXIT_FAILURE);
}

}  // namespace

void ReportLostWrite(const std::string& cause) {
  std::fprintf(stderr,
               "tf_s3e_filesystem: a file could not be written and no caller can be told, so this "
               "process will exit with a failure: %s\n",
               cause.c_str());
  if (!PerProcess<Lost>().any.exchange(true)) on_exit(FailTheExit, nullptr);
}

bool AnyWriteWasLost() { return PerProcess<Lost>().any; }

}  // namespace s3e
