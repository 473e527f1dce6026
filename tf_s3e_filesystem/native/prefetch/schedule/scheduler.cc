#include "tf_s3e_filesystem/native/prefetch/schedule/scheduler.h"

#include <algorithm>
#include <optional>

#include "tf_s3e_filesystem/native/base/per_process.h"
#include "tf_s3e_filesystem/native/prefetch/memory/memory_budget.h"

namespace s3e {
namespace {

// Fewer bytes would arrive no sooner.
constexpr uint64_t kSmallestRequest = 64 * kKiB;
// Takes about as long as the wait for its first byte. It is the first request,
// so an object up to this size costs just one.
constexpr uint64_t kModestRequest = kMiB;
// GFile seeks by reading the byte before the target, and then fills its buffer.
constexpr uint64_t kGFileBuffer = 512 * kKiB;
// Of the blocks that seeks have left behind, this much stays in memory.
constexpr uint64_t kLeftBehindInMemory = 32 * kMiB;
// The disk answers at once, and a short window stays in the CPU's cache.
constexpr uint64_t kCacheWindow = 8 * kMiB;
// A shorter read is cheaper from a block than by opening its chunk and checking a whole piece.
constexpr uint64_t kSmallestDirectRead = 128 * kKiB;
// It takes about 20 connections of 25 MB/s to fill a link of 400. The rest of an adaptive window
// waits its turn, and keeps the link busy while the reader is not reading.
constexpr uint32_t kRequestsInFlight = 24;
// Large enough that the store's cost for a request is small beside that for its bytes.
constexpr uint64_t kRequestOnFullLink = 4 * kMiB;

MemoryBudget& Budget() { return PerProcess<MemoryBudget>(); }

// Few distinct sizes let the pool serve most buffers as they are.
uint64_t PowerOfTwoBelow(uint64_t value) {
  return uint64_t{1} << (63 - __builtin_clzll(value | 1));
}

std::shared_ptr<RequestGate::Lane> MakeLane(const ReadOptions& options) {
  auto lane = std::make_shared<RequestGate::Lane>();
  lane->limit = options.prefetch_blocks.value_or(kRequestsInFlight) + 1;
  return lane;
}

}  // namespace

void Scheduler::Chores::Run() const {
  for (const auto& fetch : urgent) fetch->Hurry();
  for (const auto& fetch : unstarted) fetch->Start();
  if (short_of_memory) PerProcess<BudgetShares>().Reclaim();
}

Scheduler::Scheduler(std::shared_ptr<RemoteObject> object, BudgetShares::Member* member)
    : object_(std::move(object)),
      options_(object_->options()),
      member_(member),
      cache_(CacheTier::For(object_)),
      lane_(MakeLane(options_)),
      pattern_(options_),
      table_(object_) {}

Stream Scheduler::BeginRead(ByteRange read) {
  const Stream stream = pattern_.Observe(read, std::exchange(starved_, false), plan_.Observe(read));
  UpdateAppetite();
  // Down to less than the bound, so that not every read has to do this.
  const uint64_t in_use = appetite_ + 2 * options_.block_size;
  if (table_.bytes_in_memory() > in_use + kLeftBehindInMemory) {
    EvictUnexpected(in_use + kLeftBehindInMemory * 3 / 4);
  }
  return stream;
}

CacheTier* Scheduler::Shortcut(const Stream& stream, uint64_t offset) {
  if (!ScansCache(stream, offset) || table_.Find(offset)) return nullptr;
  WarmCache(offset);
  table_.RemoveSpent(stream.start, offset);
  return cache_.get();
}

std::shared_ptr<Scheduler::Slot> Scheduler::Acquire(const Stream& stream, uint64_t offset) {
  UpdateAppetite();
  auto slot = table_.Find(offset);
  // A failure from before the reader came deserves fresh attempts.
  if (slot && slot->block && slot->block->failed() &&
      slot->range.offset + slot->block->filled() < stream.read.offset + stream.read.length) {
    table_.Remove(*slot);
    slot = nullptr;
  }
  if (!slot) slot = Demand(stream, offset);
  ++slot->readers;
  table_.Touch(slot.get());
  // Further requests wait for the ETag that they are to be pinned to.
  if (object_->version() != nullptr) {
    ReadAhead(stream, offset);
    FollowPlan();
    if (slot->block && !slot->block->complete()) HurryRest(stream, *slot);
  }
  return slot;
}

void Scheduler::Release(const Stream& stream, Slot* slot, ByteRange copied, bool starved) {
  --slot->readers;
  if (slot->range.length == 0) slot->fetch->Cancel();
  if (copied.length == 0) return;
  slot->NoteRead(copied);
  if (slot->block && slot->block->complete()) {
    cache_is_serving_ = slot->fetch->from_cache();
  }
  starved_ |= starved && !cache_is_serving_;

  // The reserve that lets every reader advance is only lent for the length of a read.
  if (slot->block && slot->readers == 0 && Budget().used() > Budget().Ceiling(Need::kRead)) {
    table_.Remove(*slot);
  }

  const uint64_t position = copied.offset + copied.length;
  const bool crowded = table_.bytes_in_memory() > Share();
  const uint64_t kept = slot->plan_step != 0 || crowded ? 0 : AccessPattern::kKeptBehind;
  const uint64_t searched = AccessPattern::kKeptBehind + copied.length;
  table_.RemoveSpent(std::max(stream.start, position - std::min(position, searched)),
                     position - std::min(position, kept));
  FollowPlan();
}

std::shared_ptr<Scheduler::Slot> Scheduler::AcquireVersion() {
  auto slot = table_.First();
  if (!slot || !slot->block || slot->block->failed() || slot->block->size() == 0) {
    slot = NewSlot({0, 0}, Budget().Claim(0));
  }
  ++slot->readers;
  return slot;
}

void Scheduler::Announce(std::vector<ByteRange> ranges) {
  if (pattern_.max_window() == 0) return;
  plan_.Announce(std::move(ranges));
  UpdateAppetite();
  FollowPlan();
}

void Scheduler::FollowPlan() {
  while (const auto step = plan_.NextStep()) {
    const auto [offset, length] = step->range;
    if (length == 0 || offset >= ObjectSize()) {
      plan_.Advance(offset + length);
      continue;
    }
    auto slot = table_.Find(offset);
    if (!slot) {
      if (object_->version() == nullptr && table_.First()) return;
      if (table_.bytes_in_memory() >= pattern_.max_window()) {
        EvictUnexpected(pattern_.max_window() / 2);
        if (table_.bytes_in_memory() >= pattern_.max_window()) return;
      }
      // The plan as a whole is the run, however its ranges lie.
      const uint64_t size = RequestSize(offset, 0, offset + plan_.Appetite() / 4);
      // No request for a sliver at the end.
      const bool last = length <= std::min(size * 3 / 2, options_.block_size);
      slot = AddAhead(Fit(offset, last ? length : size));
      if (!slot) return;
    }
    slot->plan_step = step->number;
    plan_.Advance(slot->end());
  }
}

std::shared_ptr<Scheduler::Slot> Scheduler::Hint(uint64_t length) {
  std::shared_ptr<Slot> first;
  for (uint64_t offset = 0; offset < std::min(length, ObjectSize());) {
    auto slot = table_.Find(offset);
    if (!slot) {
      const ByteRange range = Fit(offset, length - offset);
      auto buffer = Budget().TryClaim(range.length, Need::kHint);
      if (!buffer) break;
      slot = Add(range, *std::move(buffer));
      if (!first) first = slot;
    }
    offset = slot->end();
  }
  return first;
}

void Scheduler::GiveBack() {
  EvictUnexpected(0);
  // Shares move all the time, and a small excess is soon read anyway.
  const uint64_t share = Share();
  if (table_.bytes_in_memory() > 2 * share) {
    table_.Evict(share, [](const Slot&) { return true; });
  }
}

uint64_t Scheduler::ObjectSize() const {
  const ObjectVersion* version = object_->version();
  return version != nullptr ? version->size : UINT64_MAX;
}

uint64_t Scheduler::Share() const { return PerProcess<BudgetShares>().ShareOf(*member_); }

void Scheduler::UpdateAppetite() {
  const uint64_t wanted =
      pattern_.Appetite(ObjectSize()) + std::min(plan_.Appetite(), pattern_.max_window());
  // In whole steps, so that most reads leave the process's total alone.
  appetite_ = (std::min(wanted, Budget().limit()) / kMiB + 2) * kMiB;
  PerProcess<BudgetShares>().SetAppetite(member_, appetite_);
}

bool Scheduler::Expected(const Slot& slot) const {
  return !slot.spent() && (plan_.Expects(slot.plan_step) || pattern_.Expects(slot.range));
}

void Scheduler::EvictUnexpected(uint64_t target) {
  table_.Evict(target, [this](const Slot& slot) { return !Expected(slot); });
}

// For a request at `offset` in a run of sequential ones.
uint64_t Scheduler::RequestSize(uint64_t offset, uint64_t run_start, uint64_t run_end) const {
  const uint64_t share = Share();
  const uint64_t block = options_.block_size;
  const uint64_t floor = std::clamp(PowerOfTwoBelow(share / 2), kSmallestRequest, kModestRequest);
  if (options_.prefetch_blocks) {
    return std::min(block - offset % block, std::max(share / 2, floor));
  }
  if (cache_is_serving_) return std::min(floor, block);
  // Small at both ends of the run: at its start to deliver early, and at its end
  // so that the last bytes do not trickle in over a few connections.
  const uint64_t from_edge = std::min(offset - std::min(offset, run_start), run_end - offset);
  uint64_t size = std::min(from_edge / 8, share / kRequestsInFlight);
  // While other readers fill the link, small requests would only be more of them.
  if (PerProcess<RequestGate>().RunningBeside(*lane_) >= kRequestsInFlight) {
    size = std::max(size, std::min(share / 2, kRequestOnFullLink));
  }
  return size >= block ? block : std::min(std::max(PowerOfTwoBelow(size), floor), block);
}

// For the request that a read is about to wait for.
uint64_t Scheduler::DemandSize(const Stream& stream, uint64_t offset) const {
  const uint64_t needed = stream.read.offset + stream.read.length - offset;
  if (pattern_.max_window() == 0) return std::max(needed, kSmallestRequest);
  uint64_t size = std::clamp(needed, kSmallestRequest, kModestRequest);
  if (stream.bytes_read == 1 && offset > 0) size = 1 + kGFileBuffer;
  if (stream.window == 0) return size;
  size = std::max(size, RequestSize(offset, stream.start, ObjectSize()));
  return object_->version() == nullptr ? std::min(size, kModestRequest) : size;
}

ByteRange Scheduler::Fit(uint64_t offset, uint64_t length) const {
  const uint64_t unit = cache_ ? cache_->chunk_size() : 1;
  const uint64_t from = offset / unit * unit;
  const ByteRange gap = table_.GapAt(offset);
  const uint64_t to = std::min({(offset + length + unit - 1) / unit * unit,
                                from + options_.block_size / unit * unit, gap.offset + gap.length,
                                std::max(ObjectSize(), offset + 1)});
  return {from, to - from};
}

std::shared_ptr<Scheduler::Slot> Scheduler::NewSlot(ByteRange range, Buffer buffer) {
  auto slot = std::make_shared<Slot>();
  slot->range = range;
  slot->block = std::make_shared<Block>(range.offset, range.length, std::move(buffer));
  slot->fetch = std::make_shared<Fetch>(object_, cache_, lane_, slot->block);
  chores_.unstarted.push_back(slot->fetch);
  return slot;
}

std::shared_ptr<Scheduler::Slot> Scheduler::Add(ByteRange range, Buffer buffer) {
  auto slot = NewSlot(range, std::move(buffer));
  table_.Insert(slot);
  return slot;
}

// Takes less as memory runs short, down to a size that is never refused.
std::shared_ptr<Scheduler::Slot> Scheduler::Demand(const Stream& stream, uint64_t offset) {
  for (uint64_t size = std::min(DemandSize(stream, offset), options_.block_size);
       size >= kSmallestRequest; size /= 2) {
    const ByteRange range = Fit(offset, size);
    if (auto buffer = Budget().TryClaim(range.length, Need::kRead)) {
      return Add(range, *std::move(buffer));
    }
    EvictUnexpected(0);
    chores_.short_of_memory = true;
  }
  const ByteRange range = Fit(offset, kSmallestRequest);
  return Add(range, Budget().Claim(range.length));
}

// Null if the share or the budget has no room.
std::shared_ptr<Scheduler::Slot> Scheduler::AddAhead(ByteRange range) {
  const uint64_t share = Share();
  if (range.length > share) return nullptr;
  EvictUnexpected(share - range.length);
  if (table_.bytes_in_memory() + range.length > share) return nullptr;
  if (auto buffer = Budget().TryClaim(range.length, Need::kReadAhead)) {
    return Add(range, *std::move(buffer));
  }
  chores_.short_of_memory = true;
  return nullptr;
}

bool Scheduler::ScansCache(const Stream& stream, uint64_t offset) const {
  return cache_is_serving_ && stream.window > 0 && stream.read.length >= kSmallestDirectRead &&
         !cache_->MissesIn({offset, 2 * kCacheWindow});
}

// Keeps one to two windows ahead, so that a miss is known while there is time to fetch it.
void Scheduler::WarmCache(uint64_t offset) {
  const uint64_t horizon = std::min(offset + 2 * kCacheWindow, ObjectSize());
  if (warmed_to_ < offset || warmed_to_ > horizon) warmed_to_ = offset;
  if (warmed_to_ >= horizon || warmed_to_ > offset + kCacheWindow) return;
  cache_->Warm({warmed_to_, horizon - warmed_to_});
  warmed_to_ = horizon;
}

// A read that is about to wait for one slot will wait for its next ones too, so a few of them pass
// the guesses that are queued.
void Scheduler::HurryRest(const Stream& stream, const Slot& awaited) {
  const uint64_t end =
      std::min(stream.read.offset + stream.read.length, awaited.range.offset + kModestRequest);
  for (auto slot = table_.Find(awaited.end()); slot && slot->range.offset < end;
       slot = table_.Find(slot->end())) {
    if (slot->fetch) chores_.urgent.push_back(slot->fetch);
  }
}

// Covers the rest of the read, and the stream's window beyond it.
void Scheduler::ReadAhead(const Stream& stream, uint64_t offset) {
  if (ScansCache(stream, offset)) return WarmCache(offset);
  const uint64_t window = cache_is_serving_ ? kCacheWindow : pattern_.max_window();
  const uint64_t read_end = stream.read.offset + stream.read.length;
  const uint64_t run_end = stream.window == 0 ? std::min(read_end, ObjectSize()) : ObjectSize();
  const uint64_t horizon = std::min({stream.position + stream.window, offset + window, run_end});
  while (offset < horizon) {
    auto slot = table_.Find(offset);
    if (!slot) {
      const uint64_t size = RequestSize(offset, stream.start, run_end);
      slot = AddAhead(Fit(offset, std::min(size, run_end - offset)));
      if (!slot) return;
    }
    // After a short jump back, what lies between was read already and may be gone.
    offset = slot->end() < read_end ? slot->end() : std::max(slot->end(), stream.position);
  }
}

}  // namespace s3e
