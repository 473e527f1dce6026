#include "tf_s3e_filesystem/native/prefetch/planned.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "tf_s3e_filesystem/native/base/per_process.h"
#include "tf_s3e_filesystem/native/base/statistics.h"
#include "tf_s3e_filesystem/native/prefetch/fetch/delivery.h"
#include "tf_s3e_filesystem/native/prefetch/memory/budget_shares.h"
#include "tf_s3e_filesystem/native/prefetch/memory/memory_budget.h"
#include "tf_s3e_filesystem/native/prefetch/process_limits.h"

namespace s3e {
namespace {

// A longer range is spread over connections.
constexpr uint64_t kPartSize = 2 * kMiB;
// Enough for a link of several Gbit/s. More would only slow down the ranges that are needed first.
constexpr uint64_t kBytesInFlight = 64 * kMiB;

// Cuts at multiples of the part size, which keeps the cache's chunks whole.
std::vector<ByteRange> Split(ByteRange range, uint64_t block_size) {
  if (range.length <= std::min(kPartSize * 3 / 2, block_size)) return {range};
  const uint64_t step = std::min(kPartSize, block_size);
  std::vector<ByteRange> parts;
  for (uint64_t at = range.offset, end = at + range.length; at < end; at += parts.back().length) {
    parts.push_back({at, std::min(step - at % step, end - at)});
  }
  return parts;
}

// The parts of all reads, started in order of priority. Calls nothing under its lock.
class ReadQueue {
 public:
  uint64_t Add(const std::shared_ptr<RemoteObject>& object, PlannedRead read) {
    const uint64_t number = ++last_number_;
    const auto cache = read.version.etag.empty() ? nullptr : CacheTier::For(object);
    Entry entry{std::move(read.done), {}, 0, {}};
    std::map<Place, std::shared_ptr<Delivery>> parts;
    for (const ByteRange part : Split(read.range, object->options().block_size)) {
      const Place place{read.priority, number, part.offset};
      parts[place] = entry.parts.emplace_back(std::make_shared<Delivery>(
          object, cache, read.version.size, part, read.out + (part.offset - read.range.offset),
          [this, place, part, url = object->url()](const Status& status) {
            OnPartDone(place, part.length, status.WithContext(url));
          }));
    }
    entry.unfinished = parts.size();

    std::unique_lock lock(mutex_);
    most_parts_ = object->options().max_connections;
    // On their way into the cache, bytes take memory of the budget.
    most_bytes_ = std::min(kBytesInFlight, cache ? PerProcess<MemoryBudget>().limit() / 8 : kGiB);
    reads_.emplace(number, std::move(entry));
    waiting_.merge(parts);
    StartMore(&lock);
    return number;
  }

  void Cancel(uint64_t number) {
    std::unique_lock lock(mutex_);
    const auto read = reads_.find(number);
    if (read == reads_.end()) return;
    const auto parts = std::exchange(read->second.parts, {});
    lock.unlock();
    // From the back, or each would make room for the next.
    std::for_each(parts.rbegin(), parts.rend(), [](const auto& part) { part->Cancel(); });
  }

 private:
  // The priority, the read's number and the offset.
  using Place = std::tuple<int64_t, uint64_t, uint64_t>;

  struct Entry {
    std::function<void(const Status&)> done;
    std::vector<std::shared_ptr<Delivery>> parts;
    size_t unfinished;
    Status status;
  };

  void OnPartDone(const Place& place, uint64_t length, const Status& status) {
    if (status.ok()) Count(Counter::kBytesRead, length);
    const uint64_t number = std::get<1>(place);
    std::unique_lock lock(mutex_);
    if (waiting_.erase(place) == 0) {
      --running_parts_;
      running_bytes_ -= length;
    }
    Entry& read = reads_.at(number);
    if (read.status.ok()) read.status = status;
    if (--read.unfinished == 0) {
      const auto ended = reads_.extract(number);
      lock.unlock();
      ended.mapped().done(ended.mapped().status);
    } else {
      lock.unlock();
      if (!status.ok()) Cancel(number);
    }
    lock.lock();
    StartMore(&lock);
  }

  // A part may end inside its start. One loop serves the queue, where recursion would be as deep
  // as the queue is long.
  void StartMore(std::unique_lock<std::mutex>* lock) {
    if (std::exchange(starting_, true)) return;
    while (!waiting_.empty() && running_parts_ < most_parts_ && running_bytes_ < most_bytes_) {
      auto part = std::move(waiting_.extract(waiting_.begin()).mapped());
      ++running_parts_;
      running_bytes_ += part->length();
      lock->unlock();
      std::exchange(part, nullptr)->Start();
      lock->lock();
    }
    starting_ = false;
  }

  std::atomic<uint64_t> last_number_{0};
  std::mutex mutex_;
  std::unordered_map<uint64_t, Entry> reads_;
  std::map<Place, std::shared_ptr<Delivery>> waiting_;
  uint64_t most_parts_ = 0;
  uint64_t most_bytes_ = 0;
  uint64_t running_parts_ = 0;
  uint64_t running_bytes_ = 0;
  bool starting_ = false;
};

}  // namespace

uint64_t QueueRead(std::shared_ptr<RangeSource> source, const ReadOptions& options,
                   PlannedRead read) {
  ApplyProcessLimits(options);
  const auto object = std::make_shared<RemoteObject>(std::move(source), read.object, options);
  if (!read.version.etag.empty()) ThrowIfError(object->Pin(read.version));
  return PerProcess<ReadQueue>().Add(object, std::move(read));
}

void CancelRead(uint64_t number) { PerProcess<ReadQueue>().Cancel(number); }

bool ReserveMemory(const ReadOptions& options, uint64_t bytes, bool needed) {
  ApplyProcessLimits(options);
  if (PerProcess<MemoryBudget>().Reserve(bytes, needed)) return true;
  PerProcess<BudgetShares>().Reclaim();
  return false;
}

void ReleaseMemory(uint64_t bytes) { PerProcess<MemoryBudget>().Release(bytes); }

}  // namespace s3e
