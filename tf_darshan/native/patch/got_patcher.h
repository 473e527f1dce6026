// Redirects the calls that loaded objects make through their global offset tables.
#pragma once

#include <link.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace tf_darshan {

struct Redirect {
  const char* symbol;
  void* original;  // A slot that is bound to anything else is left alone.
  void* replacement;
};

// Thread-safe, also against objects being loaded and unloaded.
class GotPatcher {
 public:
  using Selector = std::function<bool(const dl_phdr_info&)>;

  GotPatcher(std::vector<Redirect> redirects, Selector selects);

  void Apply();
  // While applied, extends the patch to objects loaded since. Cheap if there are none.
  void Refresh();
  void Restore();

  // Objects whose table could not be made writable by the last call.
  int failures() const { return failures_.load(); }

  // To hold across fork, so that the child inherits no half-made patch.
  std::mutex& mutex() { return mutex_; }

 private:
  struct Slot {
    void** address;
    const Redirect* redirect;
    bool may_be_unbound;
  };
  static uint64_t CountLoads();
  void Synchronize();
  std::vector<Slot> FindSlots(const dl_phdr_info& object) const;
  void Update(const dl_phdr_info& object);

  const std::vector<Redirect> redirects_;
  const Selector selects_;
  std::unordered_map<std::string_view, const Redirect*> by_symbol_;

  std::atomic<bool> wanted_{false};
  std::atomic<uint64_t> loads_seen_{0};
  std::atomic<int> failures_{0};

  std::mutex mutex_;
  uint64_t unloads_seen_ = 0;
  std::unordered_map<const void*, std::vector<Slot>> slots_;  // By the object's program headers.
  std::unordered_map<void**, void*> saved_;
};

// For good, redirects the calls that a library makes to one of its own exported functions. False
// if it makes them directly.
bool RedirectOwnCalls(void* function, void* replacement);

// Whether `address` is in a segment of `object` that has these flags.
bool Contains(const dl_phdr_info& object, const void* address, uint32_t flags = 0);

// The function that the dynamic linker would bind a call of `symbol` to, or null.
void* FindCallTarget(const char* symbol);

}  // namespace tf_darshan
