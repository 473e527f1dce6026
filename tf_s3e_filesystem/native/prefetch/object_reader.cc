#include "tf_s3e_filesystem/native/prefetch/object_reader.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "tf_s3e_filesystem/native/base/per_process.h"
#include "tf_s3e_filesystem/native/base/statistics.h"
#include "tf_s3e_filesystem/native/base/task_queue.h"
#include "tf_s3e_filesystem/native/prefetch/memory/memory_budget.h"

namespace s3e {
namespace {

using tf_ingest::EventKind;

// No object reaches it, and sums of offsets below it cannot overflow.
constexpr uint64_t kOffsetLimit = uint64_t{1} << 56;

ByteRange WithinLimit(ByteRange range) {
  const uint64_t offset = std::min(range.offset, kOffsetLimit);
  return {offset, std::min(range.length, kOffsetLimit - offset)};
}

// TFRecordDataset reads 127 MiB at a time into memory that it has just allocated. Faulting that in
// by small pages would take as long as everything else in the read.
void AdviseHugePages(char* out, uint64_t length) {
  constexpr uint64_t kHugePage = 2 * kMiB;
  if (length < 32 * kMiB) return;
  const uint64_t skipped = -reinterpret_cast<uintptr_t>(out) % kHugePage;
  madvise(out + skipped, (length - skipped) / kHugePage * kHugePage, MADV_HUGEPAGE);
}

}  // namespace

ObjectReader::ObjectReader(std::shared_ptr<RemoteObject> object)
    : object_(std::move(object)), scheduler_(object_, this) {}

ObjectReader::~ObjectReader() {
  if (joined_) PerProcess<BudgetShares>().Leave(this);
}

ObjectReader::Lease ObjectReader::LeaseOf(std::shared_ptr<Scheduler::Slot> slot) {
  return {slot, slot->block, slot->fetch, slot->spilled};
}

template <typename Step>
auto ObjectReader::Schedule(Step step) {
  struct Turn {
    ~Turn() {
      const Scheduler::Chores chores = reader->scheduler_.TakeChores();
      lock.unlock();
      chores.Run();
    }
    ObjectReader* reader;
    std::unique_lock<std::mutex> lock;
  } turn{this, std::unique_lock(mutex_)};
  return step();
}

void ObjectReader::Join() {
  if (!joined_ && !joined_.exchange(true)) PerProcess<BudgetShares>().Join(this);
}

void ObjectReader::GiveBack() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (lock) scheduler_.GiveBack();
}

Status ObjectReader::Read(uint64_t offset, size_t length, char* out, size_t* bytes_read) {
  const Span span;
  Join();
  const ByteRange read = WithinLimit({offset, length});
  const auto inside = [this](uint64_t position) {
    const ObjectVersion* version = object_->version();
    return version == nullptr || position < version->size;
  };
  Status status;
  uint64_t done = 0;
  if (read.length > 0 && inside(read.offset)) {
    AdviseHugePages(out, read.length);
    InterruptWatch watch;
    const Stream stream = Schedule([&] { return scheduler_.BeginRead(read); });
    bool past_end = false;
    while (status.ok() && !past_end && done < read.length && inside(read.offset + done)) {
      uint64_t copied = 0;
      status = watch.Interrupted() ? InterruptedByCtrlC()
                                   : ReadSlot(stream, {read.offset + done, read.length - done},
                                              out + done, &watch, &copied, &past_end);
      done += copied;
    }
  }
  *bytes_read = done;
  Count(Counter::kBytesRead, done);
  object_->Report(span, EventKind::kS3Read, read.offset, done, !status.ok());
  return status.WithContext(object_->url());
}

Status ObjectReader::ReadSlot(const Stream& stream, ByteRange wanted, char* out,
                              InterruptWatch* watch, uint64_t* copied, bool* past_end) {
  const bool pinned = object_->version() != nullptr;
  if (pinned && !object_->options().cache_dir.empty() && wanted.offset < object_->version()->size) {
    CacheTier* cache = Schedule([&] { return scheduler_.Shortcut(stream, wanted.offset); });
    if (cache != nullptr) *copied = cache->ReadDirectly(wanted, out);
    if (*copied > 0) return {};
  }
  const Lease lease = Schedule([&] { return LeaseOf(scheduler_.Acquire(stream, wanted.offset)); });
  const ByteRange range = lease.slot->range;
  const uint64_t from = wanted.offset - range.offset;
  const uint64_t to = std::min(from + wanted.length, range.length);

  Status status;
  bool starved = false;
  bool useless = false;
  if (lease.spilled) {
    useless = !lease.spilled->Read(from, to - from, out);
    if (!useless) *copied = to - from;
  } else if (!pinned) {
    // Comes back as soon as the version is known, to request the rest.
    status = Await(lease, 0, watch);
    // Only "past the end" is a success that names no version.
    useless = *past_end = status.ok() && object_->version() == nullptr;
  } else {
    starved = !lease.block->Holds(to);
    status = Await(lease, to, watch);
    if (status.ok()) {
      const uint64_t end = std::min(to, lease.block->size());
      useless = end <= from;
      if (!useless) {
        *copied = end - from;
        std::memcpy(out, lease.block->data() + from, *copied);
      }
    }
  }
  Schedule([&] {
    scheduler_.Release(stream, lease.slot.get(), {wanted.offset, *copied}, starved);
    if (useless) scheduler_.Discard(*lease.slot);
  });
  return status;
}

Status ObjectReader::Await(const Lease& lease, uint64_t bytes, InterruptWatch* watch) const {
  Block& block = *lease.block;
  if (block.Holds(bytes)) return {};

  const Span span;
  const auto began = Clock::now();
  const auto patience = HedgeInterval(object_->options());
  auto judge_at = began + patience;
  uint64_t filled_before = block.filled();
  lease.fetch->Hurry();
  while (!block.Wait(bytes, InterruptWatch::kPollInterval) && !watch->Interrupted()) {
    if (Clock::now() < judge_at) continue;
    if (block.filled() - filled_before < kHealthyProgress) lease.fetch->Hedge();
    filled_before = block.filled();
    judge_at = Clock::now() + patience;
  }
  Count(Counter::kStallNs, std::chrono::nanoseconds(Clock::now() - began).count());
  object_->Report(span, EventKind::kS3Stall, block.offset(), 0);

  if (block.Holds(bytes)) return {};
  return block.failed() ? block.failure() : InterruptedByCtrlC();
}

Status ObjectReader::GetVersion(ObjectVersion* version) {
  InterruptWatch watch;
  // A second round follows a request that was past the end.
  while (object_->version() == nullptr) {
    const Span span;
    const Lease lease = Schedule([this] { return LeaseOf(scheduler_.AcquireVersion()); });
    const Status status = Await(lease, 0, &watch);
    Schedule([&] { scheduler_.Release({}, lease.slot.get(), {}, false); });
    object_->Report(span, EventKind::kS3Lookup, 0, 0, !status.ok());
    RETURN_IF_ERROR(status.WithContext(object_->url()));
  }
  // The rest of a plan has waited for the version, which may have come before this call.
  Schedule([this] { scheduler_.FollowPlan(); });
  *version = *object_->version();
  return {};
}

void ObjectReader::WillRead(std::vector<ByteRange> ranges) {
  Join();
  for (ByteRange& range : ranges) range = WithinLimit(range);
  Schedule([&] { scheduler_.Announce(std::move(ranges)); });
}

bool ObjectReader::Prefetch() {
  // The size is not known yet, so the first request claims little. That leaves
  // room for hundreds of hints under a small budget too.
  const uint64_t head = std::clamp(PerProcess<MemoryBudget>().limit() / 512, 128 * kKiB, kMiB);
  const auto fetch_rest = [weak = weak_from_this()] {
    const auto self = weak.lock();
    if (!self || self->joined_) return;
    self->Schedule([&] { self->scheduler_.Hint(self->object_->options().block_size); });
  };
  return Schedule([&] {
    const auto slot = scheduler_.Hint(head);
    if (!slot) return false;
    slot->fetch->OnEnd([fetch_rest, object = object_, head](const Status& status) {
      const ObjectVersion* version = object->version();
      if (status.ok() && version != nullptr && version->size > head) {
        TaskQueue::Timers().Post(fetch_rest);
      }
    });
    return true;
  });
}

}  // namespace s3e
