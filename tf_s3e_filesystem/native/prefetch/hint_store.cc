#include "tf_s3e_filesystem/native/prefetch/hint_store.h"

#include <utility>

#include "tf_s3e_filesystem/native/base/statistics.h"

namespace s3e {
namespace {

// Tiny objects take next to nothing of the budget, but each has its bookkeeping.
constexpr size_t kMaxHints = 16384;
constexpr std::chrono::seconds kExpiryInterval{5};

}  // namespace

bool HintStore::HasRoom() {
  const std::lock_guard lock(mutex_);
  return hints_.size() < kMaxHints;
}

void HintStore::Put(std::shared_ptr<ObjectReader> reader) {
  std::string url = reader->object().url();
  const std::lock_guard lock(mutex_);
  hints_.emplace(std::move(url), Hint{std::move(reader), Clock::now() + kLifetime});
  if (std::exchange(expiring_, true)) return;
  TaskQueue::Timers().PostAfter(kExpiryInterval, [this] { Expire(); });
}

std::shared_ptr<ObjectReader> HintStore::Take(const RangeSource* source, const std::string& url) {
  const std::lock_guard lock(mutex_);
  for (auto [hint, end] = hints_.equal_range(url); hint != end; ++hint) {
    if (hint->second.reader->object().source().get() == source &&
        Clock::now() < hint->second.expires_at) {
      Count(Counter::kHintsUsed);
      return std::move(hints_.extract(hint).mapped().reader);
    }
  }
  return nullptr;
}

// Here and in Expire, the readers are closed after the lock is released.
void HintStore::Forget(const std::string& url) {
  Hints dropped;
  const std::lock_guard lock(mutex_);
  while (auto hint = hints_.extract(url)) dropped.insert(std::move(hint));
  Count(Counter::kHintsDropped, dropped.size());
}

void HintStore::Expire() {
  Hints dropped;
  const std::lock_guard lock(mutex_);
  const auto now = Clock::now();
  for (auto next = hints_.begin(); next != hints_.end();) {
    const auto hint = next++;
    if (hint->second.expires_at <= now) dropped.insert(hints_.extract(hint));
  }
  Count(Counter::kHintsDropped, dropped.size());
  expiring_ = !hints_.empty();
  if (!expiring_) return;
  TaskQueue::Timers().PostAfter(kExpiryInterval, [this] { Expire(); });
}

}  // namespace s3e
