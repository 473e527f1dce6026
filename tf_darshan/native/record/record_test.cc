#include <fcntl.h>
#include <gtest/gtest.h>

#include <chrono>
#include <string>
#include <thread>
#include <vector>

#include "tf_darshan/native/record/recorder.h"

namespace tf_darshan {
namespace {

using std::chrono::milliseconds;

template <typename Work>
void InThreads(int count, Work work) {
  std::vector<std::thread> threads;
  for (int index = 0; index < count; ++index) threads.emplace_back(work);
  for (std::thread& thread : threads) thread.join();
}

TEST(Path, IsMadeAbsoluteAndPlain) {
  Path path;
  for (const auto& [name, expected] : {std::pair{"/a//b/./c/", "/a/b/c"},
                                       {"/a/b/../c", "/a/c"},
                                       {"/../a/..", "/"},
                                       {"/a/..b", "/a/..b"}}) {
    ASSERT_TRUE(path.Resolve(AT_FDCWD, name));
    EXPECT_EQ(path.view(), expected);
  }
  const int root = open("/", O_RDONLY);
  ASSERT_TRUE(path.Resolve(root, "a"));
  EXPECT_EQ(path.view(), "/a");
  close(root);
  EXPECT_FALSE(path.Resolve(AT_FDCWD, std::string(PATH_MAX, 'x')));
}

TEST(PathFilter, TheLongestFolderDecides) {
  PathFilter filter;
  filter.Add("/a/b/c", true);
  filter.Add("/", true);
  filter.Add("/a/b", false);
  filter.set_default(false);
  EXPECT_TRUE(filter.Records("/a/bc"));
  EXPECT_FALSE(filter.Records("/a/b/x"));
  EXPECT_TRUE(filter.Records("/a/b/c/x"));
  EXPECT_FALSE(filter.Records("s3://bucket/key"));
}

TEST(FileTable, ThreadsAgreeOnOneEntryForEachPath) {
  Arena arena;
  FileTable table(arena, 1'000'000);
  InThreads(4, [&] {
    for (int index = 0; index < 20'000; ++index) {
      table.FindOrAdd(std::to_string(index), FileKind::kFile)->device.Add(1);
    }
  });
  const std::vector<File*> files = table.List();
  ASSERT_EQ(files.size(), 20'000U);
  for (const File* file : files) ASSERT_EQ(file->device.Get(), 4) << file->path();
}

TEST(Tally, SpreadsACallOverItsBucketsAndKeepsSumsWhenTheyWiden) {
  Arena arena;
  Tally& tally = *arena.New<Tally>();
  constexpr int64_t kWidth = int64_t{1} << kFirstBucketBits;
  tally.Count(arena, Call::kRead, {kWidth / 2, 2 * kWidth + kWidth / 2}, 1001);
  const Series& series = *tally.series[SeriesIndex(Call::kRead)].load();
  EXPECT_EQ(series[0].bytes.Get(), 250);
  EXPECT_EQ(series[1].bytes.Get(), 500);
  EXPECT_EQ(series[2].bytes.Get(), 251);

  constexpr int64_t kWeek = int64_t{7 * 24 * 3600} * 1'000'000'000;
  tally.Count(arena, Call::kWrite, {kWeek, kWeek}, 0);
  EXPECT_EQ(series[0].bytes.Get(), 1001);
  EXPECT_EQ(series[0].time.Get(), 2 * kWidth);
  EXPECT_EQ(series[0].count.Get(), 1);
}

TEST(ThreadClock, FollowsTheSystemClockAndNeverGoesBack) {
  ThreadClock::Calibrate();
  ThreadClock clock{};
  constexpr int64_t kMostError = 200'000;  // Twice the time between real readings.
  for (int64_t round = 0, last = 0; round < 100'000; ++round) {
    const int64_t before = ReadClock(CLOCK_MONOTONIC);
    const int64_t now = clock.Now();
    ASSERT_GE(now, std::max(last, before - kMostError));
    ASSERT_LE(now, ReadClock(CLOCK_MONOTONIC) + kMostError);
    last = now;
  }
}

TEST(Recorder, TotalsAreExactAcrossThreadsAndPastMaxEvents) {
  CaptureOptions options;
  options.max_events = 1000;
  Capture capture(options);
  File& file = *capture.files.FindOrAdd("/a", FileKind::kFile);
  Activate(&capture);
  InThreads(4, [&] {
    for (int index = 0; index < 5000; ++index) {
      Recorder recorder;
      ASSERT_TRUE(recorder.is_open());
      ASSERT_FALSE(Recorder().is_open());
      recorder.Transfer(Call::kPread, file, {index, index + 2}, 0, 0, 100 + index % 2);
    }
  });
  Activate(nullptr);
  Close(capture, milliseconds(0));

  const Transfers& reads = *file.counters(Layer::kPosix)->transfers[0].load();
  EXPECT_EQ(reads.sizes[0].Get(), 10'000);
  EXPECT_EQ(reads.sizes[1].Get(), 10'000);
  EXPECT_EQ(reads.time.Get(), 40'000);
  int64_t dropped = 0;
  for (ThreadLog* log = capture.threads; log != nullptr; log = log->next) {
    dropped += log->dropped_events.Get();
  }
  EXPECT_EQ(dropped, 19'000);
}

TEST(Recorder, ShortLivedThreadsDoNotEachCostMemory) {
  CaptureOptions options;
  options.max_events = 400;
  Capture capture(options);
  Activate(&capture);
  for (int thread = 0; thread < 600; ++thread) {
    InThreads(1, [] { Recorder().Log(Call::kRead, nullptr, {0, 1}, 0, 1); });
  }
  Activate(nullptr);
  Close(capture, milliseconds(0));

  int64_t tallies = 0;
  int64_t bytes = 0;
  for (Tally* tally = capture.tallies; tally != nullptr; tally = tally->next, ++tallies) {
    bytes += tally->totals[Index(Call::kRead)].load()->bytes.Get();
  }
  int64_t dropped = 0;
  for (ThreadLog* log = capture.threads; log != nullptr; log = log->next) {
    dropped += log->dropped_events.Get();
  }
  EXPECT_EQ(bytes, 600);
  EXPECT_EQ(dropped, 500);
  EXPECT_LT(tallies, 200);
}

TEST(ActiveCapture, StaysInUseUntilACallInFlightReturns) {
  Capture capture({});
  Activate(&capture);
  Recorder in_flight;
  Activate(nullptr);
  Close(capture, milliseconds(1));
  EXPECT_FALSE(in_flight.is_open());
  EXPECT_TRUE(IsInUse(capture));
  in_flight.Release();
  EXPECT_FALSE(IsInUse(capture));
}

}  // namespace
}  // namespace tf_darshan
