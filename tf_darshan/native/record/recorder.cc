#include "tf_darshan/native/record/recorder.h"

#include <algorithm>

#include "tf_darshan/native/record/ledger.h"

namespace tf_darshan {
namespace {

// fileno and readdir mostly return from memory, and would bury the events that matter.
constexpr int64_t kShortestLookupEventNs = 10'000;
constexpr int64_t kLongestEventBytes = (int64_t{1} << 36) - 1;

size_t SizeBin(int64_t bytes) {
  size_t bin = 0;
  while (bin < kSizeBinEdges.size() && bytes > kSizeBinEdges[bin]) ++bin;
  return bin;
}

Layer CountingLayer(Call call) {
  switch (const Layer layer = Info(call).layer) {
    case Layer::kS3Request:
    case Layer::kS3Detail:
      return Layer::kS3;
    case Layer::kArrow:
      return Layer::kMapped;
    default:
      return layer;
  }
}

}  // namespace

void ForgetLastBytes(LayerCounters& counters) {
  for (auto& slot : counters.transfers) {
    if (Transfers* transfers = slot.load(std::memory_order_acquire)) transfers->last_byte.Set(0);
  }
}

void Recorder::EnterInLedger(Call call, Span span, int64_t bytes) const {
  Ledger* ledger = ActiveLedger();
  if (ledger == nullptr || !IsWaiting(Info(call).layer)) return;
  // A close may be what sends the written bytes on, as on NFS.
  const Category category = Info(call).category;
  if (category != Category::kMeta) this_thread.wrote_last = category == Category::kWrite;
  if ((call == Call::kClose || call == Call::kFclose) && this_thread.wrote_last)
    call = Call::kFflush;
  const int64_t origin = capture_->start_monotonic;
  ledger->EnterCall(call, {origin + span.start - lead_, origin + span.end}, bytes,
                    this_thread.runs_the_job && !this_thread.waits_for_input);
}

Tally* Recorder::CurrentTally() {
  if (!is_detailed()) return nullptr;
  ThreadSlot& slot = *this_thread.slot;
  if (slot.generation != capture_->generation) {
    slot.tally = capture_->arena.New<Tally>();
    if (slot.tally == nullptr) return nullptr;
    slot.generation = capture_->generation;
    slot.log = nullptr;
    Push(capture_->tallies, slot.tally);
  }
  return slot.tally;
}

ThreadLog* Recorder::CurrentLog() {
  ThreadSlot& slot = *this_thread.slot;
  if (slot.log != nullptr && slot.has_new_owner && capture_->event_budget.Get() <= 0) {
    // Nothing is left to do but count what is dropped, and the last owner's log can hold that.
    slot.log->last_chunk = nullptr;
  } else if (slot.log == nullptr || slot.has_new_owner) {
    slot.log = ThreadLog::ForThisThread(capture_->arena);
    if (slot.log != nullptr) Push(capture_->threads, slot.log);
  }
  slot.has_new_owner = false;
  return slot.log;
}

void Recorder::Log(Call call, const File* file, Span span, int64_t offset, int64_t bytes) {
  EnterInLedger(call, span, bytes);
  Tally* tally = CurrentTally();
  if (tally == nullptr) return;
  tally->Count(capture_->arena, call, span, bytes);
  if (!capture_->options.timeline) return;
  if ((call == Call::kFileno || call == Call::kReaddir) &&
      span.duration() < kShortestLookupEventNs) {
    return;
  }
  Event event;
  event.start = span.start;
  event.call_index = Index(call);
  event.duration = span.duration();
  event.offset = offset;
  event.length = std::min(bytes, kLongestEventBytes);
  event.file_id = file == nullptr ? Event::kNoFile : int64_t{file->id};
  if (ThreadLog* log = CurrentLog()) log->Append(capture_->arena, capture_->event_budget, event);
}

void Recorder::LogFailure(Call call, Span span) {
  EnterInLedger(call, span, 0);
  if (Tally* tally = CurrentTally()) tally->CountFailure(capture_->arena, call, span);
}

void Recorder::Transfer(Call call, File& file, Span span, int64_t offset, int64_t judged_offset,
                        int64_t bytes) {
  if (!is_detailed()) return EnterInLedger(call, span, bytes);
  LayerCounters* counters = Counters(file, Info(call).layer);
  if (counters == nullptr) return;
  const size_t direction = Index(Info(call).category);
  Transfers* transfers = capture_->arena.Ensure(counters->transfers[direction]);
  if (transfers == nullptr) return;

  const int64_t last_byte = transfers->last_byte.Get();
  transfers->last_byte.Set(judged_offset + bytes - 1);
  counters->cursor.Set(judged_offset + bytes);
  if (judged_offset > last_byte) {
    (judged_offset == last_byte + 1 ? transfers->consecutive : transfers->skipping).Add(1);
  }
  transfers->sizes[SizeBin(bytes)].Add(1);
  if (bytes == 0) {
    transfers->empty.Add(1);
  } else {
    transfers->bytes.Add(bytes);
    transfers->max_byte.RaiseTo(offset + bytes - 1);
  }
  transfers->time.Add(span.duration());
  if (span.duration() > transfers->longest.Get()) {
    transfers->longest.RaiseTo(span.duration());
    transfers->longest_bytes.Set(bytes);
  }
  const int64_t block_size = file.block_size.load(std::memory_order_relaxed);
  if (offset != 0 && block_size != 0 && offset % block_size != 0) counters->off_block.Add(1);
  transfers->period.Include(span);

  const uint8_t last_direction = counters->last_direction.load(std::memory_order_relaxed);
  if (last_direction != direction + 1) {
    counters->last_direction.store(direction + 1, std::memory_order_relaxed);
    if (last_direction != 0) capture_->Add(*counters, Rare::kSwitches, 1);
  }
  Log(call, &file, span, offset, bytes);
}

void Recorder::Operation(Call call, File& file, Span span, int64_t offset, int64_t bytes) {
  if (!is_detailed()) return EnterInLedger(call, span, bytes);
  LayerCounters* counters = Counters(file, CountingLayer(call));
  if (counters == nullptr) return;
  const auto add = [&](Rare counter, int64_t amount = 1) {
    capture_->Add(*counters, counter, amount);
  };
  const auto count_open = [&] {
    counters->opens.Add(1);
    counters->opened.Include(span);
  };
  const auto count_request = [&] {
    add(Rare::kRequests);
    add(Rare::kRequestTime, span.duration());
  };
  // Darshan counts a sync or a flush as time spent writing.
  Counter* time = &counters->meta_time;
  const auto count_as_writing = [&](Rare counter) {
    add(counter);
    Transfers* writes = capture_->arena.Ensure(counters->transfers[Index(Category::kWrite)]);
    if (writes != nullptr) time = &writes->time;
  };

  switch (call) {
    case Call::kOpen:
    case Call::kFopen:
      count_open();
      break;
    case Call::kDup:
      count_open();
      add(Rare::kDups);
      break;
    case Call::kFileno:
      count_open();
      add(Rare::kFilenos);
      break;
    case Call::kFdopen:
      count_open();
      add(Rare::kFdopens);
      break;
    case Call::kClose:
    case Call::kFclose:
      counters->closes.Add(1);
      counters->closed.Include(span);
      break;
    case Call::kStat:
    case Call::kAccess:
    case Call::kS3Lookup:
      counters->stats.Add(1);
      break;
    case Call::kSeek:
    case Call::kFseek:
      add(Rare::kSeeks);
      counters->cursor.Set(offset);
      break;
    case Call::kFsync:
      count_as_writing(Rare::kFsyncs);
      break;
    case Call::kFdatasync:
      count_as_writing(Rare::kFdatasyncs);
      break;
    case Call::kFflush:
      count_as_writing(Rare::kFlushes);
      break;
    case Call::kMmap:
      add(Rare::kMmaps);
      add(Rare::kBytesMapped, bytes);
      break;
    case Call::kOpendir:
      add(Rare::kListings);
      break;
    case Call::kRename:
      add(Rare::kRenames);
      break;
    case Call::kUnlink:
      add(Rare::kUnlinks);
      break;
    case Call::kS3Get:
      count_request();
      add(Rare::kBytesFetched, bytes);
      break;
    case Call::kS3Put:
      count_request();
      add(Rare::kBytesUploaded, bytes);
      break;
    case Call::kS3Meta:
      count_request();
      break;
    case Call::kS3Retry:
      add(Rare::kRetries);
      break;
    case Call::kS3Stall:
      add(Rare::kStalls);
      add(Rare::kStallTime, span.duration());
      break;
    case Call::kS3CacheHit:
      add(Rare::kCacheHits);
      add(Rare::kCacheBytes, bytes);
      break;
    case Call::kS3Waste:
      add(Rare::kBytesWasted, bytes);
      break;
    case Call::kDecode:
      add(Rare::kDecodes);
      add(Rare::kBytesDecoded, bytes);
      add(Rare::kDecodeTime, span.duration());
      break;
    default:
      break;
  }
  if (IsWaiting(Info(call).layer)) time->Add(span.duration());
  Log(call, &file, span, offset, bytes);
}

}  // namespace tf_darshan
