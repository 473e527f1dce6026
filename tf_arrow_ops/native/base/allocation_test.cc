#include "tf_arrow_ops/native/base/allocation.h"

#include <cstring>
#include <new>
#include <thread>
#include <vector>

#include "gtest/gtest.h"

namespace tf_arrow {
namespace {

constexpr size_t kMiB = size_t{1} << 20;

TEST(Allocate, BlocksAtTheEdgesOfClassesDoNotOverlap) {
  const std::vector<size_t> sizes = {
      1,        kSmallestMapping - 1, kSmallestMapping, kMiB - 1,      kMiB + 1,
      2 * kMiB, 2 * kMiB - 1,         2 * kMiB + 1,     3 * kMiB + 128};
  std::vector<std::shared_ptr<void>> blocks;
  for (size_t i = 0; i < sizes.size(); ++i) {
    blocks.push_back(Allocate(sizes[i]));
    std::memset(blocks[i].get(), static_cast<int>(i), sizes[i]);
  }
  for (size_t i = 0; i < sizes.size(); ++i) {
    const char* bytes = static_cast<const char*>(blocks[i].get());
    EXPECT_EQ(bytes[0], static_cast<char>(i));
    EXPECT_EQ(bytes[sizes[i] - 1], static_cast<char>(i));
  }
}

TEST(Allocate, AFreedBlockServesAnotherThreadUnlessItExceedsThePool) {
  for (const size_t size : {5 * kMiB + 64, 300 * kMiB}) {
    std::thread([size] { *static_cast<char*>(Allocate(size).get()) = 'x'; }).join();
    EXPECT_EQ(*static_cast<char*>(Allocate(size + 64).get()), size < 256 * kMiB ? 'x' : '\0');
  }
}

TEST(Allocate, AnAbsurdSizeThrows) { EXPECT_THROW(Allocate(~size_t{0}), std::bad_alloc); }

TEST(Allocate, KeepsAFreedGiantOnlyWhileAnotherIsInUse) {
  constexpr size_t kGiant = size_t{300} << 20;
  const auto first_byte = [](const std::shared_ptr<void>& block) -> char& {
    return *static_cast<char*>(block.get());
  };
  std::shared_ptr<void> in_use = Allocate(kGiant);
  first_byte(in_use) = 1;
  first_byte(Allocate(kGiant)) = 2;
  EXPECT_EQ(first_byte(Allocate(kGiant)), 2);
  in_use.reset();
  EXPECT_EQ(first_byte(Allocate(kGiant)), 0);
}

}  // namespace
}  // namespace tf_arrow
