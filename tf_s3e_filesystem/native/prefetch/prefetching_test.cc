// What is fetched, and when.

#include <algorithm>
#include <fstream>
#include <vector>

#include "tf_s3e_filesystem/native/prefetch/fetch/request_gate.h"
#include "tf_s3e_filesystem/native/prefetch/reader_fixture.h"

namespace s3e {
namespace {

using Prefetching = ReaderFixture;

TEST_F(Prefetching, ASmallObjectCostsOneRequest) {
  PutNoise(100000);
  const auto reader = Open();
  EXPECT_TRUE(store_->requests().empty());
  ExpectRead(reader.get(), 0, kMiB);
  ExpectRead(reader.get(), 100000, kMiB);
  ObjectVersion version;
  ASSERT_TRUE(reader->GetVersion(&version).ok());
  EXPECT_EQ(version.size, 100000U);
  EXPECT_EQ(store_->requests().size(), 1U);
}

TEST_F(Prefetching, ReadsAtAndPastTheEndAreEmpty) {
  for (const uint64_t size : {0, 1, 70000}) {
    PutNoise(size);
    for (const uint64_t offset : {uint64_t{0}, size, size + 1, UINT64_MAX - 5}) {
      const auto reader = Open();
      ExpectRead(reader.get(), offset, 10);
      ObjectVersion version;
      ASSERT_TRUE(reader->GetVersion(&version).ok());
      EXPECT_EQ(version.size, size);
      ExpectRead(reader.get(), 0, 10);
    }
  }
}

TEST_F(Prefetching, AScanStartsSmallIsPinnedAndFetchesEachByteOnce) {
  options_.block_size = 2 * kMiB;
  PutNoise(48 * kMiB + 17);
  ExpectScan(Open().get(), 0, bytes_.size());
  const auto requests = store_->requests();
  EXPECT_EQ(requests[0].length, kMiB);
  EXPECT_EQ(requests[0].if_match, "");
  uint64_t largest = 0;
  for (size_t i = 1; i < requests.size(); ++i) {
    EXPECT_EQ(requests[i].if_match, "1");
    largest = std::max(largest, requests[i].length);
  }
  EXPECT_EQ(largest, options_.block_size);
  EXPECT_EQ(store_->bytes_sent(), bytes_.size());
}

TEST_F(Prefetching, TheWindowOpensOnlyForAScan) {
  PutNoise(48 * kMiB);
  const auto reader = Open();
  for (const uint64_t offset : {30, 10, 40, 20}) ExpectRead(reader.get(), offset * kMiB, 4096);
  Settle();
  EXPECT_EQ(store_->bytes_sent(), 4 * 64 * kKiB);
  ExpectScan(reader.get(), 0, 2 * kMiB);
  Settle();
  EXPECT_GE(store_->bytes_sent(), 10 * kMiB);
}

TEST_F(Prefetching, AGFileSeekCostsOneRequest) {
  PutNoise(8 * kMiB);
  const auto reader = Open();
  ExpectRead(reader.get(), 3 * kMiB - 1, 1);
  ExpectRead(reader.get(), 3 * kMiB, 512 * kKiB);
  EXPECT_EQ(store_->requests().size(), 1U);
}

TEST_F(Prefetching, AFixedWindowIsThatManyBlocks) {
  PutNoise(16 * kMiB);
  options_.block_size = kMiB;
  for (const uint32_t blocks : {0, 1, 5}) {
    options_.prefetch_blocks = blocks;
    const size_t before = store_->requests().size();
    const auto reader = Open();
    ExpectRead(reader.get(), 0, 1000);
    ExpectRead(reader.get(), 1000, 1000);
    Settle();
    EXPECT_EQ(store_->requests().size() - before, 1 + blocks);
  }
}

TEST_F(Prefetching, SlightlyDisorderedReadsFetchEachBlockOnce) {
  PutNoise(9 * kMiB);
  const auto reader = Open();
  for (uint64_t base = 0; base < 36; base += 6) {
    for (const uint64_t piece : {0, 2, 1, 3, 5, 4}) {
      ExpectRead(reader.get(), (base + piece) * 256 * kKiB, 256 * kKiB);
    }
  }
  EXPECT_EQ(store_->bytes_sent(), bytes_.size());
}

class Spilling : public ReaderFixture {
 protected:
  std::unique_ptr<Reader> SeekAwayFromPrefetchedBlocks() {
    options_.memory_limit = 16 * kMiB;
    options_.block_size = kMiB;
    options_.prefetch_blocks = 10;
    PutNoise(48 * kMiB);
    auto reader = Open();
    ExpectScan(reader.get(), 0, kMiB);
    Settle();
    ExpectScan(reader.get(), 24 * kMiB, 48 * kMiB);
    Settle();
    return reader;
  }
};

TEST_F(Spilling, PrefetchedBlocksSurviveASeekOnDisk) {
  const uint64_t spilled_before = Total(Counter::kBytesSpilled);
  const auto reader = SeekAwayFromPrefetchedBlocks();
  EXPECT_GT(Total(Counter::kBytesSpilled), spilled_before);
  EXPECT_TRUE(std::filesystem::is_empty(folder_.path()));
  const size_t before = store_->requests().size();
  ExpectScan(reader.get(), kMiB, 10 * kMiB);
  const auto requests = store_->requests();
  for (size_t i = before; i < requests.size(); ++i) EXPECT_GE(requests[i].offset, 10 * kMiB);
}

TEST_F(Spilling, SpillingKeepsToItsLimit) {
  options_.spill_limit = 3 * kMiB;
  const uint64_t spilled_before = Total(Counter::kBytesSpilled);
  const auto reader = SeekAwayFromPrefetchedBlocks();
  EXPECT_EQ(Total(Counter::kBytesSpilled) - spilled_before, 3 * kMiB);
  ExpectScan(reader.get(), kMiB, 10 * kMiB);
}

TEST_F(Spilling, AnUnusableSpillFolderIsReportedOnce) {
  options_.spill_dir = folder_.path() + "/file";
  std::ofstream(options_.spill_dir) << "not a folder";
  testing::internal::CaptureStderr();
  const auto reader = SeekAwayFromPrefetchedBlocks();
  ExpectScan(reader.get(), kMiB, 10 * kMiB);
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "tf_s3e_filesystem: not spilling, because spill_dir is unusable: " +
                options_.spill_dir + ": Not a directory\n");
}

TEST_F(Prefetching, ManyReadersShareASmallBudget) {
  options_.memory_limit = 16 * kMiB;
  PutNoise(2 * kMiB);
  std::vector<std::unique_ptr<Reader>> readers(200);
  for (auto& reader : readers) reader = Open();
  uint64_t most_used = 0;
  for (uint64_t offset = 0; offset < kMiB; offset += 200000) {
    for (const auto& reader : readers) {
      ExpectRead(reader.get(), offset, 200000);
      most_used = std::max(most_used, PerProcess<MemoryBudget>().used());
    }
  }
  EXPECT_LE(most_used, *options_.memory_limit);
}

TEST_F(Prefetching, ReadAheadKeepsToMaxConnections) {
  options_.max_connections = 3;
  PutNoise(32 * kMiB);
  store_->SetFaults([](const RangeRequest& request, size_t) {
    return Fault{request.offset >= kMiB ? Fault::kStall : Fault::kNone};
  });
  const auto reader = Open();
  ExpectScan(reader.get(), 0, kMiB);
  EXPECT_LE(store_->requests().size(), 1U + 3U);
  store_->Resume();
  ExpectScan(reader.get(), kMiB, 32 * kMiB);
}

TEST_F(Prefetching, RequestsAreLargerWhileOthersFillTheLink) {
  PutNoise(8 * kMiB);
  const auto requests_for_plan = [this] {
    const size_t before = store_->requests().size();
    const auto reader = Open();
    reader->WillRead({{0, 8 * kMiB}});
    ExpectRead(reader.get(), 0, 8 * kMiB);
    return store_->requests().size() - before;
  };
  EXPECT_EQ(requests_for_plan(), 8U);

  auto& gate = PerProcess<RequestGate>();
  const auto lane = std::make_shared<RequestGate::Lane>(RequestGate::Lane{24, 0});
  std::vector<RequestGate::Ticket> others(24, RequestGate::Ticket(lane));
  for (auto& ticket : others) gate.Enter(&ticket, [] {});
  EXPECT_EQ(requests_for_plan(), 2U);
  for (auto& ticket : others) gate.Leave(&ticket);
}

TEST_F(Prefetching, APlanFetchesItsRangesAndNothingElse) {
  PutNoise(32 * kMiB);
  const std::vector<ByteRange> plan = {
      {20 * kMiB, 3 * kMiB}, {0, 700000}, {9 * kMiB, 0}, {kMiB, 100}};
  const auto reader = Open();
  ObjectVersion version;
  reader->WillRead(plan);
  ASSERT_TRUE(reader->GetVersion(&version).ok());
  Settle();
  const size_t requests = store_->requests().size();
  for (const ByteRange& range : plan) ExpectRead(reader.get(), range.offset, range.length);
  EXPECT_EQ(store_->requests().size(), requests);
  EXPECT_EQ(store_->bytes_sent(), 3 * kMiB + 700000 + 100);
}

TEST_F(Prefetching, APlanLargerThanTheBudgetIsFetchedOnce) {
  options_.memory_limit = 4 * kMiB;
  PutNoise(32 * kMiB);
  std::vector<ByteRange> plan;
  for (uint64_t i = 0; i < 32; ++i) plan.push_back({(i * 7 % 32) * kMiB, 600000});
  const auto reader = Open();
  reader->WillRead(plan);
  for (const ByteRange& range : plan) ExpectRead(reader.get(), range.offset, range.length);
  EXPECT_EQ(store_->bytes_sent(), 32U * 600000);
}

TEST_F(Prefetching, AHintServesTheNextOpenOnly) {
  PutNoise(100000);
  HintObject(store_, {"b", "k"}, options_);
  ExpectScan(Open().get(), 0, kMiB);
  EXPECT_EQ(store_->requests().size(), 1U);
  PutNoise(100000, 2);
  ExpectScan(Open().get(), 0, kMiB);
}

TEST_F(Prefetching, AForgottenHintIsNotServed) {
  PutNoise(100000);
  HintObject(store_, {"b", "k"}, options_);
  Settle();
  PutNoise(100000, 2);
  ForgetObject({"b", "k"});
  ExpectScan(Open().get(), 0, kMiB);
}

TEST_F(Prefetching, HintsBeyondTheBudgetAreDropped) {
  options_.memory_limit = 2 * kMiB;
  PutNoise(100000);
  for (int i = 0; i < 100; ++i) HintObject(store_, {"b", "k"}, options_);
  EXPECT_LE(store_->requests().size(), 14U);
  for (int i = 0; i < 100; ++i) ExpectScan(Open().get(), 0, kMiB);
  EXPECT_EQ(store_->requests().size(), 100U);
}

TEST_F(Prefetching, ASecondEpochAsksOnlyForTheVersion) {
  options_.cache_dir = folder_.path() + "/a/b";
  PutNoise(20 * kMiB + 5);
  ExpectScan(Open().get(), 0, bytes_.size());
  Settle();
  const size_t requests = store_->requests().size();
  options_.block_size = 3 * kMiB + 1;
  ExpectScan(Open().get(), 0, bytes_.size());
  ExpectRead(Open().get(), 7 * kMiB - 3, 10);
  EXPECT_EQ(store_->requests().size(), requests + 2);
  EXPECT_EQ(store_->bytes_sent(), bytes_.size());

  PutNoise(bytes_.size(), 2);
  ExpectScan(Open().get(), 0, bytes_.size());
}

TEST_F(Prefetching, AScanOfTheCacheTakesNoMemoryAndFetchesWhatIsBad) {
  options_.cache_dir = folder_.path() + "/cache";
  PutNoise(48 * kMiB + 5);
  ExpectScan(Open().get(), 0, bytes_.size());
  Settle();
  const auto reader = Open();
  for (uint64_t offset = 0; offset < 40 * kMiB; offset += 300001) {
    ExpectRead(reader.get(), offset, 300001);
  }
  Settle();
  EXPECT_EQ(PerProcess<MemoryBudget>().used(), 0U);
  EXPECT_EQ(store_->bytes_sent(), bytes_.size());

  int count = 0;
  uint64_t spoiled = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(options_.cache_dir)) {
    if (!entry.is_regular_file() || entry.file_size() < kMiB || ++count % 8 != 0) continue;
    ++spoiled;
    if (count % 16 == 0) {
      std::filesystem::remove(entry);
    } else {
      std::fstream(entry.path()).seekp(700000) << "damage";
    }
  }
  ExpectScan(Open().get(), 0, bytes_.size());
  Settle();
  EXPECT_GE(store_->bytes_sent(), bytes_.size() + spoiled * kMiB);
  EXPECT_LT(store_->bytes_sent(), 2 * bytes_.size());
}

TEST_F(Prefetching, TheCacheComesBackAfterItsFolderIsDeleted) {
  options_.cache_dir = folder_.path() + "/cache";
  PutNoise(1000);
  for (int round = 1; round <= 2; ++round) {
    for (int epoch = 0; epoch < 2; ++epoch) {
      ExpectRead(Open().get(), 0, 1000);
      Settle();
    }
    EXPECT_EQ(store_->bytes_sent(), round * 1000U);
    std::filesystem::remove_all(options_.cache_dir);
  }
}

}  // namespace
}  // namespace s3e
