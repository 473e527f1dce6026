// Ctrl-C, for operations that change the store.

#ifndef TF_S3E_FILESYSTEM_NATIVE_BASE_FOREGROUND_WATCH_H_
#define TF_S3E_FILESYSTEM_NATIVE_BASE_FOREGROUND_WATCH_H_

#include <sys/syscall.h>
#include <unistd.h>

#include "tf_s3e_filesystem/native/base/interruption.h"

namespace s3e {

// Tells the main thread alone. A job may catch KeyboardInterrupt and go on, and a checkpoint or a
// summary that another thread is writing must then survive.
class ForegroundWatch {
 public:
  bool Interrupted() { return syscall(SYS_gettid) == getpid() && watch_.Interrupted(); }

 private:
  InterruptWatch watch_;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_BASE_FOREGROUND_WATCH_H_
