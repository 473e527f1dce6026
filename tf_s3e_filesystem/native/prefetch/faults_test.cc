// What a reader sees when the network, the object or the process changes under it.

#include <sys/wait.h>

#include <csignal>
#include <random>
#include <thread>
#include <vector>

#include "tf_s3e_filesystem/native/base/interruption.h"
#include "tf_s3e_filesystem/native/prefetch/reader_fixture.h"

namespace s3e {
namespace {

using std::chrono::milliseconds;
using Faults = ReaderFixture;

TEST_F(Faults, ARetryResumesAtTheFirstMissingByte) {
  PutNoise(600000);
  store_->SetFaults([](const RangeRequest&, size_t number) {
    const std::vector<Fault> faults = {
        {Fault::kCut, 300000}, {Fault::kRefuse}, {Fault::kEndEarly, 7}};
    return number < faults.size() ? faults[number] : Fault();
  });
  ExpectRead(Open().get(), 0, kMiB);
  const auto requests = store_->requests();
  ASSERT_EQ(requests.size(), 4U);
  EXPECT_EQ(requests[3].offset, 300007U);
  EXPECT_EQ(requests[3].if_match, "1");
}

TEST_F(Faults, ALastingFailureIsUnavailableAndThenHeals) {
  PutNoise(600000);
  const auto reader = Open();
  for (const auto kind : {Fault::kRefuse, Fault::kCut, Fault::kEndEarly}) {
    store_->SetFaults([kind](const RangeRequest&, size_t) { return Fault{kind, 10}; });
    const Status status = Read(reader.get(), 0, kMiB);
    EXPECT_EQ(status.code(), Code::kUnavailable);
    EXPECT_EQ(status.message().find("s3://b/k: "), 0U);
    EXPECT_NE(status.message().find("6 attempts"), std::string::npos) << status.message();
  }
  store_->SetFaults(nullptr);
  ExpectRead(reader.get(), 0, kMiB);
}

TEST_F(Faults, AnOutageIsWaitedOutUntilTheTimeout) {
  options_.retry = {std::chrono::hours(1), std::nullopt, milliseconds(0)};
  PutNoise(1000);
  store_->SetFaults([](const RangeRequest&, size_t number) {
    return Fault{number < 200 ? Fault::kRefuse : Fault::kNone};
  });
  ExpectRead(Open().get(), 0, 10);

  options_.retry = {milliseconds(300), std::nullopt, std::chrono::hours(1)};
  store_->SetFaults([](const RangeRequest&, size_t) { return Fault{Fault::kRefuse}; });
  const auto began = Clock::now();
  EXPECT_EQ(Read(Open().get(), 0, 10).code(), Code::kUnavailable);
  EXPECT_GE(Clock::now() - began, milliseconds(300));
}

TEST_F(Faults, AConnectionThatKeepsBreakingGetsThrough) {
  PutNoise(kMiB);
  store_->SetFaults([](const RangeRequest&, size_t) { return Fault{Fault::kCut, 50000}; });
  ExpectRead(Open().get(), 0, kMiB);
}

TEST_F(Faults, AFinalErrorIsNotRetried) {
  EXPECT_EQ(Read(Open("missing").get(), 0, 10).code(), Code::kNotFound);
  EXPECT_EQ(store_->requests().size(), 1U);
  ObjectVersion version;
  EXPECT_EQ(Open("missing")->GetVersion(&version).code(), Code::kNotFound);
}

TEST_F(Faults, AStalledRequestIsHedged) {
  options_.stall_timeout = milliseconds(2500);
  options_.retry.max_attempts = 1;  // So that only a hedge can save the read.
  PutNoise(600000);
  store_->SetFaults([](const RangeRequest&, size_t number) {
    return Fault{number == 0 ? Fault::kStall : Fault::kNone, 1000};
  });
  const uint64_t before = Total(Counter::kHedges);
  ExpectRead(Open().get(), 0, kMiB);
  EXPECT_GT(Total(Counter::kHedges), before);
}

TEST_F(Faults, ASilentServerEndsInAnErrorThatNamesTheSetting) {
  options_.stall_timeout = milliseconds(20);
  PutNoise(1000);
  store_->SetFaults([](const RangeRequest&, size_t) { return Fault{Fault::kStall}; });
  const Status status = Read(Open().get(), 0, 10);
  EXPECT_EQ(status.code(), Code::kUnavailable);
  EXPECT_NE(status.message().find("stall_timeout"), std::string::npos);
}

TEST_F(Faults, HedgesDoNotKeepAReadOfASilentServerGoing) {
  options_.stall_timeout = milliseconds(500);  // Long enough for the reader to hedge.
  options_.retry.max_attempts = 2;
  PutNoise(1000);
  // It answers in the end, so that endless hedging fails the test and does not hang it.
  store_->SetFaults([](const RangeRequest&, size_t number) {
    return Fault{number < 20 ? Fault::kStall : Fault::kNone};
  });
  EXPECT_EQ(Read(Open().get(), 0, 10).code(), Code::kUnavailable);
}

TEST_F(Faults, AReplacedObjectIsAnErrorAndNeverAMix) {
  for (const auto kind : {Fault::kNone, Fault::kIgnoreMatch}) {
    for (const uint64_t new_size : {8 * kMiB, kKiB}) {
      PutNoise(8 * kMiB);
      store_->SetFaults([kind](const RangeRequest&, size_t) { return Fault{kind}; });
      const auto reader = Open();
      ExpectRead(reader.get(), kMiB, 10);
      store_->Put("k", FakeStore::Noise(new_size, 2));
      ExpectRead(reader.get(), kMiB + 10, 10);
      EXPECT_EQ(Read(reader.get(), 6 * kMiB, 10).code(), Code::kFailedPrecondition);
    }
  }
}

TEST_F(Faults, ClosingCancelsWhatIsInFlight) {
  PutNoise(32 * kMiB);
  store_->SetFaults([](const RangeRequest& request, size_t) {
    return Fault{request.offset > 0 ? Fault::kStall : Fault::kNone};
  });
  ExpectScan(Open().get(), 0, kMiB);
  store_->WaitUntilIdle();
  EXPECT_GT(store_->requests().size(), 4U);
  EXPECT_EQ(store_->bytes_sent(), kMiB);
}

TEST_F(Faults, CtrlCEndsARead) {
  std::signal(SIGINT, [](int) {});
  WatchInterrupts();
  PutNoise(1000);
  store_->SetFaults([](const RangeRequest&, size_t) {
    raise(SIGINT);
    return Fault{Fault::kStall};
  });
  const auto reader = Open();
  EXPECT_EQ(Read(reader.get(), 0, 10).code(), Code::kCancelled);
  store_->Resume();
  ExpectRead(reader.get(), 0, 10);
  std::signal(SIGINT, SIG_DFL);
}

#if !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)  // They hang after a fork.
TEST_F(Faults, AForkedChildReadsOnWithTheSameVersion) {
  PutNoise(16 * kMiB);
  const auto reader = Open();
  ExpectScan(reader.get(), 0, 2 * kMiB);
  Settle();
  const pid_t child = fork();
  if (child == 0) {
    const size_t before = store_->requests().size();
    ExpectScan(reader.get(), 2 * kMiB, 16 * kMiB);
    EXPECT_EQ(store_->requests()[before].if_match, "1");
    _exit(HasFailure() ? 1 : 0);
  }
  ExpectScan(reader.get(), 2 * kMiB, 16 * kMiB);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}
#endif

class RandomPlay : public ReaderFixture, public testing::WithParamInterface<int> {
 protected:
  template <typename T>
  T OneOf(std::vector<T> choices) {
    return choices[random_() % choices.size()];
  }

  void ChooseSettings() {
    options_.block_size = OneOf<uint64_t>({64 * kKiB, 100001, kMiB, 8 * kMiB});
    options_.prefetch_blocks =
        OneOf<std::optional<uint32_t>>({std::nullopt, std::nullopt, 0, 1, 7});
    options_.memory_limit = OneOf<uint64_t>({kMiB, 4 * kMiB, 64 * kMiB});
    options_.max_connections = OneOf<uint32_t>({1, 4, 128});
    options_.spill_limit = OneOf<uint64_t>({0, kMiB, kGiB});
    options_.cache_dir = OneOf<std::string>({"", "", folder_.path()});
    options_.cache_limit = OneOf<uint64_t>({2 * kMiB, kGiB});
    options_.retry.max_attempts = OneOf<uint32_t>({1, 2, 6});
    options_.stall_timeout = milliseconds(OneOf<int>({15, 80}));
  }

  void ChooseFaults() {
    store_->SetFaults([random = std::mt19937(random_()), percent = OneOf<uint64_t>({0, 5, 25})](
                          const RangeRequest& request, size_t) mutable {
      if (random() % 100 >= percent) return Fault();
      const Fault::Kind kinds[] = {Fault::kRefuse, Fault::kCut,      Fault::kCut,
                                   Fault::kRefuse, Fault::kEndEarly, Fault::kStall};
      return Fault{kinds[random() % 6], random() % (request.length + 1)};
    });
  }

  void Play(Reader* reader, uint64_t seed) const {
    std::mt19937_64 random(seed);
    uint64_t offset = 0;
    for (int step = 0; step < 25; ++step) {
      const uint64_t anywhere = random() % (bytes_.size() + 1000);
      const uint64_t length = random() % (uint64_t{1} << (random() % 12 + 10));
      const uint64_t move = random() % 10;
      if (move < 2) offset = anywhere;
      if (move == 2) offset -= std::min(offset, length);
      if (move == 3) reader->WillRead({{offset, length}, {anywhere, 2 * length}});
      const Status status = Read(reader, offset, length);
      EXPECT_TRUE(status.ok() || status.code() == Code::kUnavailable) << status.message();
      offset += length;
    }
  }

  std::mt19937_64 random_{static_cast<uint64_t>(GetParam())};
};

TEST_P(RandomPlay, GivesTheRightBytesOrAnError) {
  PutNoise(random_() % OneOf<uint64_t>({100000, 3 * kMiB, 12 * kMiB}), random_());
  ChooseSettings();
  ChooseFaults();
  const std::unique_ptr<Reader> readers[] = {Open(), Open()};
  std::vector<std::thread> threads;
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&, thread, seed = random_()] { Play(readers[thread / 3].get(), seed); });
  }
  for (auto& thread : threads) thread.join();

  store_->SetFaults(nullptr);
  store_->Resume();
  options_.stall_timeout = std::chrono::hours(1);
  ExpectRead(Open().get(), 0, bytes_.size() + 1);
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomPlay, testing::Range(0, 30));

}  // namespace
}  // namespace s3e
