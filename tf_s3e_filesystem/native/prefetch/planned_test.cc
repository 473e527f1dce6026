#include "tf_s3e_filesystem/native/prefetch/planned.h"

#include <algorithm>
#include <future>
#include <random>
#include <vector>

#include "tf_s3e_filesystem/native/prefetch/reader_fixture.h"

namespace s3e {
namespace {

class Planned : public ReaderFixture {
 protected:
  struct Queued {
    ByteRange range;
    std::vector<char> out;
    std::future<Status> status;
    uint64_t number = 0;
  };

  Queued Queue(ByteRange range, int64_t priority = 0) {
    const auto promise = std::make_shared<std::promise<Status>>();
    Queued queued{range, std::vector<char>(range.length), promise->get_future()};
    queued.number = QueueRead(store_, options_,
                              {{"b", "k"},
                               {bytes_.size(), etag_},
                               range,
                               queued.out.data(),
                               priority,
                               [promise](const Status& status) { promise->set_value(status); }});
    return queued;
  }

  // Frees the memory at once, so that a sanitizer sees a late write.
  Code Await(Queued queued) const {
    const Code code = queued.status.get().code();
    if (code == Code::kOk) {
      EXPECT_TRUE(std::equal(queued.out.begin(), queued.out.end(), &bytes_[queued.range.offset]));
    }
    return code;
  }

  void ShuffledEpoch(uint64_t step, uint64_t seed) {
    std::vector<ByteRange> ranges;
    for (uint64_t at = 0; at < bytes_.size(); at += step) {
      ranges.push_back({at, std::min(step, bytes_.size() - at)});
    }
    std::shuffle(ranges.begin(), ranges.end(), std::mt19937(seed));
    std::vector<Queued> queued;
    queued.reserve(ranges.size());
    for (const ByteRange range : ranges) queued.push_back(Queue(range));
    for (Queued& each : queued) EXPECT_EQ(Await(std::move(each)), Code::kOk);
    Settle();
  }

  std::string etag_ = "1";
};

TEST_F(Planned, FetchesExactlyTheRangeOverSeveralConnections) {
  PutNoise(12 * kMiB);
  EXPECT_EQ(Await(Queue({12345, 9 * kMiB})), Code::kOk);
  EXPECT_EQ(store_->requests().size(), 5U);
  EXPECT_EQ(store_->bytes_sent(), 9 * kMiB);
}

TEST_F(Planned, TheLowestPriorityGoesFirst) {
  options_.max_connections = 1;
  PutNoise(1000);
  store_->SetFaults([](const RangeRequest&, size_t) { return Fault{Fault::kStall}; });
  Queued queued[] = {Queue({0, 9}, 5), Queue({1, 9}, 5), Queue({2, 9}, -1), Queue({3, 9}, 5)};
  store_->Resume();
  for (Queued& each : queued) EXPECT_EQ(Await(std::move(each)), Code::kOk);
  std::vector<uint64_t> order;
  for (const RangeRequest& request : store_->requests()) order.push_back(request.offset);
  EXPECT_EQ(order, (std::vector<uint64_t>{0, 2, 1, 3}));
}

TEST_F(Planned, OneShuffledEpochFillsTheCacheForAnyOtherRanges) {
  options_.cache_dir = folder_.path();
  PutNoise(9 * kMiB + 77);
  ShuffledEpoch(400001, 1);
  EXPECT_LT(store_->bytes_sent(), bytes_.size() * 5 / 4);
  const size_t requests = store_->requests().size();
  ShuffledEpoch(100003, 2);
  ShuffledEpoch(5 * kMiB, 3);
  const uint64_t sent = store_->bytes_sent();
  EXPECT_EQ(store_->requests().size(), requests);
  ExpectScan(Open().get(), 0, bytes_.size());
  EXPECT_EQ(store_->bytes_sent(), sent);
}

TEST_F(Planned, AReplacedObjectIsAnError) {
  PutNoise(5 * kMiB);
  store_->Put("k", FakeStore::Noise(kMiB, 2));
  for (const char* etag : {"1", ""}) {
    etag_ = etag;
    EXPECT_EQ(Await(Queue({0, 100})), Code::kFailedPrecondition);
    EXPECT_EQ(Await(Queue({kMiB, 4 * kMiB})), Code::kFailedPrecondition);
  }
}

TEST_F(Planned, AStalledRequestIsHedged) {
  options_.stall_timeout = std::chrono::milliseconds(2500);
  options_.retry.max_attempts = 1;
  PutNoise(kMiB);
  store_->SetFaults([](const RangeRequest&, size_t number) {
    return Fault{number == 0 ? Fault::kStall : Fault::kNone, 1000};
  });
  EXPECT_EQ(Await(Queue({0, kMiB})), Code::kOk);
}

TEST_F(Planned, CancellationsAndFaultsGiveTheRightBytesOrAnError) {
  options_.max_connections = 4;
  options_.block_size = 300001;
  options_.retry.max_attempts = 2;
  PutNoise(3 * kMiB);
  store_->SetFaults([random = std::mt19937()](const RangeRequest& request, size_t) mutable {
    return Fault{random() % 4 == 0 ? Fault::kCut : Fault::kNone, random() % request.length};
  });
  std::mt19937 random;
  for (int round = 0; round < 40; ++round) {
    options_.cache_dir = round % 2 == 0 ? "" : folder_.path() + "/" + std::to_string(round / 8);
    const auto anywhere = [&] { return ByteRange{random() % (2 * kMiB), 1 + random() % kMiB}; };
    Queued kept = Queue(anywhere());
    Queued dropped = Queue(anywhere());
    CancelRead(dropped.number);
    Await(std::move(dropped));
    const Code code = Await(std::move(kept));
    EXPECT_TRUE(code == Code::kOk || code == Code::kUnavailable);
  }
}

TEST_F(Planned, ReservedMemoryCountsAgainstTheLimit) {
  EXPECT_TRUE(ReserveMemory(options_, 200 * kMiB, false));
  EXPECT_FALSE(ReserveMemory(options_, 50 * kMiB, false));
  EXPECT_TRUE(ReserveMemory(options_, 50 * kMiB, true));
  EXPECT_EQ(PerProcess<MemoryBudget>().used(), 250 * kMiB);
  ReleaseMemory(250 * kMiB);
}

}  // namespace
}  // namespace s3e
