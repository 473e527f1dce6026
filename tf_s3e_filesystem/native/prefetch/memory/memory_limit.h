// How much memory the read path takes when the user does not say.

#ifndef TF_S3E_FILESYSTEM_NATIVE_PREFETCH_MEMORY_MEMORY_LIMIT_H_
#define TF_S3E_FILESYSTEM_NATIVE_PREFETCH_MEMORY_MEMORY_LIMIT_H_

#include <cstdint>
#include <optional>
#include <string>

namespace s3e {

// The tightest limit on this process's cgroup or an ancestor, in v2 or v1.
// `root` goes in front of /proc and /sys.
std::optional<uint64_t> CgroupMemoryLimit(const std::string& root);

// 512 MiB, or a quarter of the machine's or the cgroup's memory if less.
uint64_t DefaultMemoryLimit(const std::string& root = "");

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_PREFETCH_MEMORY_MEMORY_LIMIT_H_
