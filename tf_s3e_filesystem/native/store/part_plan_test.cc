#include "tf_s3e_filesystem/native/store/part_plan.h"

#include <gtest/gtest.h>

namespace s3e {
namespace {

constexpr uint64_t kTiB = uint64_t{1} << 40;
constexpr uint64_t kPreferred[] = {kSmallestPart, kSmallestPart + 1, 8 << 20, kLargestPart};

TEST(PartPlan, AStreamReachesFiveTebibytes) {
  for (const uint64_t first : kPreferred) {
    uint64_t total = 0;
    for (uint32_t part = 0; part < kMostParts; ++part) {
      ASSERT_LE(StreamedPartSize(first, part), kLargestPart);
      total += StreamedPartSize(first, part);
    }
    EXPECT_GT(total, 5 * kTiB);
    EXPECT_EQ(StreamedPartSize(first, kEqualParts - 1), first);
  }
}

TEST(PartPlan, CopiesAndAppendsStayInsideTheLimits) {
  for (const uint64_t preferred : kPreferred) {
    for (uint64_t size = kSmallestPart; size < 5 * kTiB; size += size / 7 + 1) {
      const PartPlan append = PlanAppend(size, preferred);
      for (const PartPlan plan : {PlanCopy(size, preferred), append}) {
        ASSERT_GE(plan.part_size, kSmallestPart);
        ASSERT_LE(plan.part_size, kLargestPart);
        ASSERT_LE(plan.copied / plan.part_size, 1024);
      }
      ASSERT_EQ(append.copied % append.part_size, 0);
      ASSERT_LT(size - append.copied, 1024);
    }
  }
}

TEST(PartPlan, AnAppendNeverCopiesLessThanTheOneBefore) {
  for (const uint64_t preferred : kPreferred) {
    for (uint64_t step = preferred; step < 5 * kTiB; step *= 2) {
      for (uint64_t size = step - 2048; size < step + 2048; ++size) {
        ASSERT_LE(PlanAppend(size, preferred).copied, PlanAppend(size + 1, preferred).copied);
      }
    }
  }
}

}  // namespace
}  // namespace s3e
