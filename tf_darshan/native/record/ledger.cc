#include "tf_darshan/native/record/ledger.h"

#include <algorithm>

#include "tf_darshan/native/record/clock.h"

namespace tf_darshan {
namespace {

enum Column : uint8_t {
  kBytesRead,
  kBytesWritten,
  kReads,
  kWrites,
  kMetadataCalls,
  kLookups,
  kThreadTime,
  kWaitTime,
  kCpuTime,
  kOwnSlowTime,
  kSlowTime = kOwnSlowTime + 4,
};
static_assert(kSlowTime + 4 == kLedgerColumns.size());

enum class Work : uint8_t { kRead, kLookup, kListing, kWrite };

constexpr int64_t kFastCallNs = 20'000;
constexpr int64_t kFastBytesPerNs = 2;
constexpr int64_t kCpuSampleNs = 4'000'000;

std::atomic<Ledger*> active_ledger{nullptr};
std::atomic<int64_t> cpu_sampled_at{0};
std::atomic<int64_t> cpu_at_sample{0};
Counter last_listing_start;
Counter last_change_start;

Work WorkOf(Call call, Span span) {
  switch (call) {
    case Call::kS3Lookup:
      if (last_change_start.Get() >= span.start) return Work::kWrite;
      return last_listing_start.Get() >= span.start ? Work::kListing : Work::kLookup;
    case Call::kStat:
    case Call::kAccess:
      return Work::kLookup;
    case Call::kOpendir:
    case Call::kReaddir:
    case Call::kClosedir:
      return Work::kListing;
    case Call::kFsync:
    case Call::kFdatasync:
    case Call::kFflush:
    case Call::kTruncate:
    case Call::kMkdir:
    case Call::kRename:
    case Call::kUnlink:
      return Work::kWrite;
    default:
      return Info(call).category == Category::kWrite ? Work::kWrite : Work::kRead;
  }
}

}  // namespace

void Ledger::Spread(size_t column, Span span, int64_t amount) {
  if (amount <= 0) return;
  const int64_t last = span.end >> kSliceBits;
  span.start = std::max(span.start, span.end - (kLongestCall << kSliceBits));
  for (int64_t slice = span.start >> kSliceBits; slice < last; ++slice) {
    const int64_t time = ((slice + 1) << kSliceBits) - span.start;
    const auto share = static_cast<int64_t>(static_cast<__int128>(amount) * time / span.duration());
    slices[slice % kSlices][column].Add(share);
    span.start += time;
    amount -= share;
  }
  slices[last % kSlices][column].Add(amount);
}

void Ledger::EnterCall(Call call, Span span, int64_t bytes, bool on_own_thread) {
  const Category category = Info(call).category;
  const Work work = WorkOf(call, span);
  auto& last = slices[(span.end >> kSliceBits) % kSlices];
  last[kReads + Index(category)].Add(1);
  if (work == Work::kLookup || work == Work::kListing) last[kLookups].Add(1);
  if (category == Category::kMeta) bytes = 0;
  Spread(kBytesRead + Index(category), span, bytes);
  Spread(kThreadTime, span, span.duration());
  Spread((on_own_thread ? kOwnSlowTime : kSlowTime) + Index(work), span,
         span.duration() - kFastCallNs - bytes / kFastBytesPerNs);
  SampleCpu(span.end);
}

void Ledger::EnterWait(Span span) {
  Spread(kWaitTime, span, span.duration());
  SampleCpu(span.end);
}

void Ledger::SampleCpu(int64_t now) {
  int64_t before = cpu_sampled_at.load(std::memory_order_relaxed);
  if (now - before < kCpuSampleNs || !cpu_sampled_at.compare_exchange_strong(before, now)) return;
  const int64_t cpu = ReadClock(CLOCK_PROCESS_CPUTIME_ID);
  Spread(kCpuTime, {before, now}, cpu - cpu_at_sample.exchange(cpu));
}

Ledger* ActiveLedger() {
  Ledger* ledger = active_ledger.load(std::memory_order_acquire);
  return ledger != nullptr && ledger->is_read.load(std::memory_order_relaxed) != 0 ? ledger
                                                                                   : nullptr;
}

void ActivateLedger(Ledger* ledger) {
  cpu_sampled_at.store(ReadClock(CLOCK_MONOTONIC));
  cpu_at_sample.store(ReadClock(CLOCK_PROCESS_CPUTIME_ID));
  active_ledger.store(ledger);
}

void NoteListingRequest(int64_t start) { last_listing_start.RaiseTo(start); }
void NoteChangingRequest(int64_t start) { last_change_start.RaiseTo(start); }

}  // namespace tf_darshan
