#include "tf_arrow_ops/native/source/deferred_file.h"

#include <iterator>
#include <utility>

#include "tf_arrow_ops/native/source/transfer.h"

namespace tf_arrow {

DeferredFile::DeferredFile(std::shared_ptr<const StoredFile> file, int64_t priority,
                           std::function<void()> wake)
    : file_(std::move(file)), priority_(priority), wake_(std::move(wake)) {}

const DeferredFile::Held* DeferredFile::Find(Range range) const {
  const auto after = held_.upper_bound(range.offset);
  const Held* held = after == held_.begin() ? nullptr : &std::prev(after)->second;
  return held != nullptr && held->range.end() >= range.end() ? held : nullptr;
}

void DeferredFile::Hold(Range range) {
  Bytes bytes = Read(range);
  if (Find(range) == nullptr) held_[range.offset] = {range, nullptr, std::move(bytes)};
}

std::vector<Range> DeferredFile::Transferred() const {
  std::vector<Range> ranges;
  for (const auto& [offset, held] : held_) {
    if (held.transfer) ranges.push_back(held.range);
  }
  return ranges;
}

std::vector<Bytes> DeferredFile::Fetch(const std::vector<Range>& ranges, bool is_metadata) const {
  for (const Range& range : ranges) {
    if (Find(range) != nullptr) continue;
    std::shared_ptr<Transfer> transfer = file_->Start(range, priority_);
    if (!transfer) return is_metadata ? std::vector{file_->Peek(range)} : file_->ReadAll(ranges);
    held_[range.offset] = {range, std::move(transfer), {}};
  }
  // They tend to arrive in order, so waiting for the last wakes the task least often.
  for (auto range = ranges.rbegin(); range != ranges.rend(); ++range) {
    const Held& held = *Find(*range);
    if (held.transfer && held.transfer->WakeWhenDone(wake_)) throw NotYet();
  }
  std::vector<Bytes> results;
  results.reserve(ranges.size());
  for (const Range& range : ranges) {
    const Held& held = *Find(range);
    const Bytes whole = held.transfer ? held.transfer->Take() : held.bytes;
    results.push_back(whole.Slice(range.offset - held.range.offset, range.length));
  }
  return results;
}

}  // namespace tf_arrow
