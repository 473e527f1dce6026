#include <fstream>

#include "gtest/gtest.h"
#include "tf_s3e_filesystem/native/base/read_options.h"
#include "tf_s3e_filesystem/native/base/scratch_folder.h"
#include "tf_s3e_filesystem/native/prefetch/memory/memory_budget.h"
#include "tf_s3e_filesystem/native/prefetch/memory/memory_limit.h"

namespace s3e {
namespace {

void Write(const ScratchFolder& root, const std::string& path, const std::string& text) {
  const std::filesystem::path file = root.path() + path;
  std::filesystem::create_directories(file.parent_path());
  std::ofstream(file) << text;
}

TEST(MemoryLimit, FollowsTheTightestAncestorInCgroupV2) {
  const ScratchFolder root;
  Write(root, "/proc/self/cgroup", "0::/slurm/job:1/step\n");
  Write(root, "/sys/fs/cgroup/slurm/job:1/step/memory.max", "max\n");
  Write(root, "/sys/fs/cgroup/slurm/job:1/memory.max", "268435456\n");
  Write(root, "/sys/fs/cgroup/slurm/memory.max", "8000000000\n");
  EXPECT_EQ(DefaultMemoryLimit(root.path()), 64 * kMiB);
}

TEST(MemoryLimit, FindsAContainersOwnGroupAtTheRootOfCgroupV1) {
  const ScratchFolder root;
  Write(root, "/proc/self/cgroup", "5:cpu,cpuacct:/docker/a\n4:memory:/docker/a\n");
  Write(root, "/sys/fs/cgroup/memory/memory.limit_in_bytes", "1073741824\n");
  EXPECT_EQ(CgroupMemoryLimit(root.path()), kGiB);
}

TEST(MemoryLimit, IsUnsetWithoutACgroup) {
  const ScratchFolder root;
  EXPECT_EQ(CgroupMemoryLimit(root.path()), std::nullopt);
}

TEST(MemoryBudget, LeavesRoomForMoreUrgentNeeds) {
  MemoryBudget budget;
  budget.set_limit(16 * kMiB);
  const auto hints = budget.TryClaim(10 * kMiB, Need::kHint);
  EXPECT_TRUE(hints);
  EXPECT_FALSE(budget.TryClaim(1, Need::kHint));
  const auto ahead = budget.TryClaim(3 * kMiB, Need::kReadAhead);
  EXPECT_TRUE(ahead);
  EXPECT_FALSE(budget.TryClaim(1, Need::kReadAhead));
  EXPECT_TRUE(budget.TryClaim(2 * kMiB, Need::kRead));
  EXPECT_EQ(budget.used(), 13 * kMiB);
  EXPECT_EQ(budget.peak(), 15 * kMiB);
}

TEST(MemoryBudget, ReturnsWhatASmallObjectDidNotNeedAndReusesMemory) {
  MemoryBudget budget;
  budget.set_limit(16 * kMiB);
  for (const int round : {0, 1}) {
    Buffer buffer = budget.Claim(kMiB);
    ASSERT_TRUE(buffer.Allocate(100000));
    EXPECT_EQ(budget.used(), 100000U);
    EXPECT_EQ(buffer.data()[99999]++, round);
  }
  EXPECT_EQ(budget.used(), 0U);
}

}  // namespace
}  // namespace s3e
