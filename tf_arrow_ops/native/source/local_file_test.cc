#include "tf_arrow_ops/native/source/local_file.h"

#include <linux/magic.h>
#include <unistd.h>

#include <fstream>

#include "gtest/gtest.h"

namespace tf_arrow {
namespace {

TEST(LocalFile, RangesKeepTheirAlignmentAndACutIsAnError) {
  std::string content(300000, '\0');
  for (size_t i = 0; i < content.size(); ++i) content[i] = static_cast<char>(i % 251);
  for (const ReadMode mode : {ReadMode::kMmap, ReadMode::kPread}) {
    FileVersion file{testing::TempDir() + "ranges", -1, ""};
    std::ofstream(file.path) << content;
    const auto source = OpenLocalFile(file, mode, false);
    const std::vector<Range> ranges = {{250003, 49997}, {64, 10}, {70, 5000}, {9, 0}};
    const std::vector<Bytes> results = source->ReadAll(ranges);
    for (size_t i = 0; i < ranges.size(); ++i) {
      EXPECT_EQ(results[i].view(), content.substr(ranges[i].offset, ranges[i].length));
    }
    EXPECT_EQ(reinterpret_cast<uintptr_t>(results[1].data) % kAlignment, 0u);
    EXPECT_EQ(Caught([&] { source->Read({299999, 2}); }).code(), Code::kDataLoss);
    ASSERT_EQ(truncate(file.path.c_str(), 100), 0);
    EXPECT_EQ(Caught([&] { source->Read({200000, 10}); }).code(), Code::kDataLoss);
  }
}

TEST(LocalFile, NetworkFilesystemsAreKnown) {
  EXPECT_TRUE(IsNetworkFilesystem(NFS_SUPER_MAGIC));
  EXPECT_TRUE(IsNetworkFilesystem(static_cast<int32_t>(0xFF534D42)));  // CIFS, sign-extended.
  EXPECT_FALSE(IsNetworkFilesystem(EXT4_SUPER_MAGIC));
  EXPECT_FALSE(IsNetworkFilesystem(TMPFS_MAGIC));
}

}  // namespace
}  // namespace tf_arrow
