#include "tf_s3e_filesystem/native/prefetch/schedule/block_table.h"

#include <algorithm>
#include <iterator>
#include <tuple>
#include <vector>

namespace s3e {

bool BlockTable::Slot::spent() const {
  const uint64_t size = block ? block->size() : range.length;
  return bytes_read >= size && read_from == range.offset && read_to == range.offset + size;
}

void BlockTable::Slot::NoteRead(ByteRange read) {
  bytes_read += read.length;
  read_from = std::min(read_from, read.offset);
  read_to = std::max(read_to, read.offset + read.length);
}

// From the back, or each cancelled request would let a queued one start.
BlockTable::~BlockTable() {
  while (!slots_.empty()) Remove(*slots_.rbegin()->second);
}

std::shared_ptr<BlockTable::Slot> BlockTable::Find(uint64_t offset) const {
  const auto after = slots_.upper_bound(offset);
  if (after == slots_.begin()) return nullptr;
  const auto& slot = std::prev(after)->second;
  return offset < slot->end() ? slot : nullptr;
}

std::shared_ptr<BlockTable::Slot> BlockTable::First() const {
  return slots_.empty() ? nullptr : slots_.begin()->second;
}

ByteRange BlockTable::GapAt(uint64_t offset) const {
  const auto after = slots_.upper_bound(offset);
  const uint64_t from = after == slots_.begin() ? 0 : std::prev(after)->second->end();
  return {from, (after == slots_.end() ? UINT64_MAX : after->first) - from};
}

void BlockTable::Insert(std::shared_ptr<Slot> slot) {
  bytes_in_memory_ += slot->range.length;
  const uint64_t offset = slot->range.offset;
  slots_.emplace(offset, std::move(slot));
}

void BlockTable::Remove(const Slot& slot) {
  const auto entry = slots_.find(slot.range.offset);
  if (entry == slots_.end() || entry->second.get() != &slot) return;
  if (slot.block) {
    bytes_in_memory_ -= slot.range.length;
    // The cache takes whole blocks, and what was read in this epoch will be wanted in the next.
    const bool fills_cache = slot.bytes_read > 0 && !object_->options().cache_dir.empty();
    if (slot.readers == 0 && !fills_cache) slot.fetch->Cancel();
  }
  if (const uint64_t filled = slot.filled(); filled > slot.bytes_read) {
    Count(Counter::kBytesWasted, filled - slot.bytes_read);
    object_->Report(Span(), tf_ingest::EventKind::kS3Waste, slot.range.offset,
                    filled - slot.bytes_read);
  }
  slots_.erase(entry);
}

void BlockTable::RemoveSpent(uint64_t from, uint64_t to) {
  auto entry = slots_.upper_bound(from);
  if (entry != slots_.begin()) --entry;
  while (entry != slots_.end() && entry->second->end() <= to) {
    const Slot& slot = *(entry++)->second;
    if (slot.end() > from && slot.readers == 0 && slot.spent()) Remove(slot);
  }
}

void BlockTable::Evict(uint64_t target, const std::function<bool(const Slot&)>& evictable) {
  if (bytes_in_memory_ <= target) return;
  std::vector<Slot*> victims;
  for (const auto& [offset, slot] : slots_) {
    if (slot->block && slot->readers == 0 && evictable(*slot)) {
      victims.push_back(slot.get());
    }
  }
  const auto rank = [](const Slot* slot) {
    return std::tuple(!slot->spent(), slot->last_used - 1, ~slot->range.offset);
  };
  std::sort(victims.begin(), victims.end(),
            [&](const Slot* a, const Slot* b) { return rank(a) < rank(b); });

  for (Slot* slot : victims) {
    if (bytes_in_memory_ <= target) return;
    const Block& block = *slot->block;
    if (!block.complete()) {
      if (block.failed() || block.filled() == 0) Remove(*slot);
      continue;
    }
    if (!slot->spent() && block.size() > 0 && !slot->fetch->from_cache() && object_->MaySpill()) {
      slot->spilled = SpilledBlock::Spill(slot->block, object_->options());
    }
    if (!slot->spilled) {
      Remove(*slot);
      continue;
    }
    bytes_in_memory_ -= std::exchange(slot->range.length, block.size());
    slot->block = nullptr;
    slot->fetch = nullptr;
  }
}

}  // namespace s3e
