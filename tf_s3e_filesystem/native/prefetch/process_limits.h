// The limits on memory and connections belong to the process, which follows the latest options.

#ifndef TF_S3E_FILESYSTEM_NATIVE_PREFETCH_PROCESS_LIMITS_H_
#define TF_S3E_FILESYSTEM_NATIVE_PREFETCH_PROCESS_LIMITS_H_

#include "common/events.h"
#include "tf_s3e_filesystem/native/base/per_process.h"
#include "tf_s3e_filesystem/native/base/read_options.h"
#include "tf_s3e_filesystem/native/prefetch/fetch/request_gate.h"
#include "tf_s3e_filesystem/native/prefetch/memory/memory_budget.h"
#include "tf_s3e_filesystem/native/prefetch/memory/memory_limit.h"

namespace s3e {

inline void ApplyProcessLimits(const ReadOptions& options) {
  struct Default {
    static uint64_t Find() {
      const tf_ingest::CacheIoScope not_the_jobs_io;
      return DefaultMemoryLimit();
    }
    uint64_t memory_limit = Find();
  };
  PerProcess<MemoryBudget>().set_limit(options.memory_limit ? *options.memory_limit
                                                            : PerProcess<Default>().memory_limit);
  PerProcess<RequestGate>().set_limit(options.max_connections);
}

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_PREFETCH_PROCESS_LIMITS_H_
