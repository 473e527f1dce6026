#include "tf_s3e_filesystem/native/base/per_process.h"

#include <pthread.h>

namespace s3e {
namespace {

std::atomic<uint64_t> generation{0};

__attribute__((constructor)) void CountForks() {
  pthread_atfork(nullptr, nullptr, [] { ++generation; });
}

}  // namespace

uint64_t ForkGeneration() { return generation.load(std::memory_order_relaxed); }

}  // namespace s3e
