#include "tf_s3e_filesystem/native/cache/disk_cache.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <numeric>
#include <random>
#include <vector>

#include "gtest/gtest.h"
#include "tf_s3e_filesystem/native/base/scratch_folder.h"

namespace s3e {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kLimit = 2 << 20;
constexpr size_t kChunk = 16000;
constexpr int kCapacity = 125;

class DiskCacheTest : public testing::Test {
 protected:
  void SetUp() override { Reopen(kLimit); }

  void Reopen(uint64_t limit) { ASSERT_TRUE(DiskCache::Open(folder_.path(), limit, &cache_).ok()); }
  std::string PrivateFolder() const { return folder_.path() + "/s3e-" + std::to_string(geteuid()); }

  static ChunkKey Key(int number) { return {"object" + std::to_string(number), "etag", 0}; }
  static std::string Bytes(int number, size_t size = kChunk) {
    return std::string(size, static_cast<char>(number));
  }

  bool Hit(const ChunkKey& key, const std::string& expected) const {
    std::string found(expected.size(), '?');
    const auto chunk = cache_->Find(key, found.size());
    if (!chunk || !chunk->Read(0, found.size(), found.data())) return false;
    EXPECT_TRUE(found == expected);
    return true;
  }

  bool Store(const ChunkKey& key, const char* data, size_t size) {
    return cache_->Store(key, {size, 0, {data, size}});
  }

  // Reads through the cache, and returns the share of hits.
  double Epoch(int first, int count, std::mt19937* shuffle = nullptr, size_t size = kChunk) {
    std::vector<int> order(count);
    std::iota(order.begin(), order.end(), first);
    if (shuffle != nullptr) std::shuffle(order.begin(), order.end(), *shuffle);
    double hits = 0;
    for (const int number : order) {
      if (Hit(Key(number), Bytes(number, size))) {
        ++hits;
      } else {
        Store(Key(number), Bytes(number, size).data(), size);
      }
    }
    return hits / count;
  }

  std::vector<fs::path> Entries() const {
    std::vector<fs::path> entries;
    for (const auto& entry : fs::directory_iterator(PrivateFolder())) {
      if (entry.path().filename() != CacheSpace::kLedgerName) entries.push_back(entry.path());
    }
    return entries;
  }

  uint64_t SpaceOnDisk() const {
    uint64_t bytes = 0;
    for (const auto& entry : fs::recursive_directory_iterator(folder_.path())) {
      struct stat file = {};
      if (stat(entry.path().c_str(), &file) == 0) bytes += file.st_blocks * 512;
    }
    return bytes;
  }

  ScratchFolder folder_;
  std::shared_ptr<DiskCache> cache_;
};

TEST_F(DiskCacheTest, ServesOnlyTheExactKey) {
  const std::string bytes = Bytes(1);
  ASSERT_TRUE(Store({"a", "v1", 7}, bytes.data(), bytes.size()));
  Reopen(kLimit);
  EXPECT_TRUE(Hit({"a", "v1", 7}, bytes));
  EXPECT_FALSE(Hit({"a", "v2", 7}, bytes));
  EXPECT_FALSE(Hit({"b", "v1", 7}, bytes));
  EXPECT_FALSE(Hit({"a", "v1", 8}, bytes));
  EXPECT_FALSE(Hit({"a", "v1", 7}, bytes.substr(1)));
  EXPECT_TRUE(cache_->MayHold({"a", "", 7}));
  EXPECT_FALSE(cache_->MayHold({"b", "", 7}));
}

TEST_F(DiskCacheTest, AnyPartIsServedUnlessItsOwnPiecesAreDamaged) {
  constexpr size_t kPiece = size_t{64} << 10;
  std::mt19937 random(1);
  std::string bytes(9 * kPiece + 17, '?');
  for (char& byte : bytes) byte = static_cast<char>(random());
  ASSERT_TRUE(Store(Key(1), bytes.data(), bytes.size()));
  std::fstream(Entries().front()).seekp(6 * kPiece + 5) << "damage";
  const size_t edges[] = {
      0,           1, kPiece - 1, kPiece, 6 * kPiece, 7 * kPiece - 1, 7 * kPiece, 9 * kPiece + 3,
      bytes.size()};
  for (const size_t from : edges) {
    for (const size_t to : edges) {
      if (to <= from) continue;
      std::string found(to - from, '?');
      const bool hit = cache_->Find(Key(1), bytes.size())->Read(from, to, found.data());
      EXPECT_EQ(hit, to <= 6 * kPiece || from >= 7 * kPiece) << from << " to " << to;
      EXPECT_TRUE(!hit || found == bytes.substr(from, to - from)) << from << " to " << to;
    }
  }
}

TEST_F(DiskCacheTest, ANewVersionReplacesTheOldEvenWhenFull) {
  Epoch(0, 2 * kCapacity);
  const size_t entries = Entries().size();
  for (const size_t size : {kChunk, kChunk / 2}) {
    const ChunkKey key = {"object0", "new" + std::to_string(size), 0};
    EXPECT_TRUE(Store(key, Bytes(9, size).data(), size));
    EXPECT_TRUE(Hit(key, Bytes(9, size)));
  }
  EXPECT_EQ(Entries().size(), entries);
}

TEST_F(DiskCacheTest, DamageIsAMissAndHeals) {
  Epoch(0, 3);
  const auto entries = Entries();
  std::fstream(entries[0], std::ios::in | std::ios::out).seekp(5000).put('x');
  fs::resize_file(entries[1], 100);
  fs::copy_file(entries[0], entries[2], fs::copy_options::overwrite_existing);
  std::ofstream(PrivateFolder() + "/" + CacheSpace::kLedgerName) << "not a ledger at all";
  EXPECT_EQ(Epoch(0, 3), 0);
  EXPECT_EQ(Epoch(0, 3), 1);
}

TEST_F(DiskCacheTest, DataOfTwiceItsSizeHitsHalfTheTime) {
  std::mt19937 random(1);
  Epoch(0, 2 * kCapacity);
  for (int epoch = 0; epoch < 8; ++epoch) {
    EXPECT_NEAR(Epoch(0, 2 * kCapacity, epoch < 4 ? nullptr : &random), 0.5, 0.02) << epoch;
  }
  EXPECT_LE(SpaceOnDisk(), kLimit);
}

TEST_F(DiskCacheTest, NewDataDisplacesWhatIsNoLongerRead) {
  Epoch(0, kCapacity);
  double hits = 0;
  for (int epoch = 0; epoch < 7; ++epoch) hits = Epoch(1000, kCapacity / 2);
  EXPECT_GT(hits, 0.8);
  EXPECT_LE(SpaceOnDisk(), kLimit);
}

TEST_F(DiskCacheTest, WhatLayIdleForADayMakesRoomAtOnce) {
  Epoch(0, 2 * kCapacity);
  for (const auto& entry : Entries()) {
    fs::last_write_time(entry, fs::last_write_time(entry) - std::chrono::hours(25));
  }
  Reopen(kLimit);
  Epoch(1000, kCapacity / 2);
  EXPECT_EQ(Epoch(1000, kCapacity / 2), 1);
}

TEST_F(DiskCacheTest, TinyEntriesCountAsTheSpaceTheyTake) {
  Reopen(10 << 20);
  Epoch(0, 20000, nullptr, 10);
  EXPECT_LE(SpaceOnDisk(), 10.5 * (1 << 20));
  EXPECT_GT(Entries().size(), 2000U);
}

TEST_F(DiskCacheTest, ShrinksToALowerLimit) {
  Epoch(0, kCapacity);
  Reopen(kLimit / 2);
  Epoch(1000, 1);
  EXPECT_LE(SpaceOnDisk(), kLimit / 2);
}

TEST_F(DiskCacheTest, RecountsAfterEntriesAreDeletedByHand) {
  Epoch(0, 2 * kCapacity);
  for (const auto& entry : Entries()) fs::remove(entry);
  Reopen(kLimit);
  Epoch(0, 50);
  EXPECT_EQ(Epoch(0, 50), 1);
}

TEST_F(DiskCacheTest, ProcessesShareTheLimitAndMayBeKilled) {
  std::vector<pid_t> children;
  for (int child = 0; child < 4; ++child) {
    children.push_back(fork());
    if (children.back() != 0) continue;
    Reopen(kLimit);
    Epoch(child * 50, 150);
    while (child == 0) Epoch(0, 1000);
    _exit(HasFailure() ? 1 : 0);
  }
  for (int child = 3; child >= 0; --child) {
    if (child == 0) kill(children[0], SIGKILL);
    int status = 0;
    waitpid(children[child], &status, 0);
    EXPECT_EQ(status, child == 0 ? SIGKILL : 0);
  }
  // A sweep may miss the entry that each of the others was writing.
  EXPECT_LE(SpaceOnDisk(), kLimit + 8 * kChunk);
  EXPECT_GT(Epoch(0, 1000), 0.08);
}

TEST_F(DiskCacheTest, ADiskThatRefusesWritesLosesNothing) {
  Epoch(0, 10);
  rlimit before = {};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small = {1000, before.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  Epoch(0, 1000);
  const double hits = Epoch(0, 20);
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_EQ(hits, 0.5);
  EXPECT_EQ(Entries().size(), 10U);
  Epoch(0, 100);
  EXPECT_EQ(Epoch(0, 100), 1);
}

TEST_F(DiskCacheTest, IsPrivateToTheUser) {
  fs::permissions(PrivateFolder(), fs::perms::all);
  Reopen(kLimit);
  Epoch(0, 1);
  EXPECT_EQ(fs::status(PrivateFolder()).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::status(Entries()[0]).permissions(), fs::perms::owner_read | fs::perms::owner_write);

  fs::rename(PrivateFolder(), folder_.path() + "/elsewhere");
  fs::create_directory_symlink("elsewhere", PrivateFolder());
  EXPECT_FALSE(DiskCache::Open(folder_.path(), kLimit, &cache_).ok());
}

}  // namespace
}  // namespace s3e
