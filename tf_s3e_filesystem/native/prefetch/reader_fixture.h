// What the tests of Reader share.

#ifndef TF_S3E_FILESYSTEM_NATIVE_PREFETCH_READER_FIXTURE_H_
#define TF_S3E_FILESYSTEM_NATIVE_PREFETCH_READER_FIXTURE_H_

#include <memory>
#include <string>

#include "gtest/gtest.h"
#include "tf_s3e_filesystem/native/base/per_process.h"
#include "tf_s3e_filesystem/native/base/scratch_folder.h"
#include "tf_s3e_filesystem/native/base/statistics.h"
#include "tf_s3e_filesystem/native/base/task_queue.h"
#include "tf_s3e_filesystem/native/prefetch/fake_store.h"
#include "tf_s3e_filesystem/native/prefetch/memory/memory_budget.h"
#include "tf_s3e_filesystem/native/prefetch/reader.h"

namespace s3e {

class ReaderFixture : public testing::Test {
 protected:
  using Fault = FakeStore::Fault;

  ReaderFixture() {
    options_.memory_limit = 256 * kMiB;
    options_.spill_dir = folder_.path();
    options_.retry.max_attempts = 6;
    options_.retry.first_pause = std::chrono::milliseconds(1);
    // No hedges, however busy the machine is.
    options_.stall_timeout = std::chrono::hours(1);
  }

  ~ReaderFixture() override {
    // A timer may still hold a block for a moment.
    const auto deadline = Clock::now() + std::chrono::seconds(30);
    do {
      Settle();
    } while (PerProcess<MemoryBudget>().used() != 0 && Clock::now() < deadline);
    EXPECT_EQ(PerProcess<MemoryBudget>().used(), 0U) << "a block has leaked";
  }

  // Waits for all work in the background.
  void Settle() {
    for (int round = 0; round < 2; ++round) {
      TaskQueue::Disk().Drain(std::chrono::minutes(5));
      store_->WaitUntilIdle();
      TaskQueue::CacheWrites().Drain(std::chrono::minutes(5));
    }
  }

  // Makes it the object "k".
  void PutNoise(uint64_t size, uint64_t seed = 1) {
    bytes_ = FakeStore::Noise(size, seed);
    store_->Put("k", bytes_);
  }

  std::unique_ptr<Reader> Open(const std::string& key = "k") {
    return OpenReader(store_, {"b", key}, options_);
  }

  // On success the result must be exactly that range of `bytes_`.
  Status Read(Reader* reader, uint64_t offset, uint64_t length) const {
    std::string found(length, '?');
    size_t count = 0;
    RETURN_IF_ERROR(reader->Read(offset, length, found.data(), &count));
    found.resize(count);
    EXPECT_TRUE(found == std::string_view(bytes_).substr(std::min(offset, bytes_.size()), length))
        << "wrong bytes at " << offset << "+" << length << ": got " << count;
    return {};
  }

  void ExpectRead(Reader* reader, uint64_t offset, uint64_t length) const {
    const Status status = Read(reader, offset, length);
    EXPECT_TRUE(status.ok()) << status.message();
  }

  // In GFile's steps.
  void ExpectScan(Reader* reader, uint64_t from, uint64_t to) const {
    for (; from < to; from += 512 * kKiB) ExpectRead(reader, from, 512 * kKiB);
  }

  const ScratchFolder folder_;
  const std::shared_ptr<FakeStore> store_ = std::make_shared<FakeStore>();
  ReadOptions options_;
  std::string bytes_;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_PREFETCH_READER_FIXTURE_H_
