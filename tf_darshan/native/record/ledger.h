// The counters of a whole job, in memory that its worker processes share.
//
// It is a ring of short slices of time. A call is entered once it has ended, into the slices that
// it spanned, so a process that is killed leaves nothing half done. Python reads the slices, works
// out the delay, and zeroes those that are too old to be written to again.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "tf_darshan/native/record/calls.h"
#include "tf_darshan/native/record/counter.h"

namespace tf_darshan {

// The last eight are the time that calls took beyond what a local SSD needs: on the job's own
// thread, and then on others or while it waited for tf.data. Each four are in the order of Work.
inline constexpr std::array kLedgerColumns = {
    "bytes_read",   "bytes_written", "reads",     "writes",      "metadata_calls", "lookups",
    "thread_ns",    "wait_ns",       "cpu_ns",    "own_read_ns", "own_lookup_ns",  "own_listing_ns",
    "own_write_ns", "read_ns",       "lookup_ns", "listing_ns",  "write_ns"};

// Starts as zeroed memory. Times are of CLOCK_MONOTONIC, which all processes share.
struct Ledger {
  static constexpr int kSliceBits = 23;  // About 8 ms.
  static constexpr int64_t kSlices = 1 << 16;
  // A call that spans more slices than this is entered as if it had begun later.
  static constexpr int64_t kLongestCall = kSlices - kSlices / 8;

  // Any thread may call these. They take no lock and never call malloc.
  void EnterCall(Call call, Span span, int64_t bytes, bool on_own_thread);
  void EnterWait(Span span);
  // Enters this process's CPU time since the last sample, unless that was a moment ago.
  void SampleCpu(int64_t now);

  std::atomic<int64_t> is_read;  // While it is 0, workers that outlive a job enter nothing.
  Counter workers;
  std::array<std::array<Counter, kLedgerColumns.size()>, kSlices> slices;

 private:
  void Spread(size_t column, Span span, int64_t amount);
};

// The ledger that this process enters its calls in, or null. None is ever unmapped.
Ledger* ActiveLedger();
void ActivateLedger(Ledger* ledger);

// One lookup on S3 may be a stat, a listing, or the wait for an upload. Its requests tell which.
void NoteListingRequest(int64_t start);
void NoteChangingRequest(int64_t start);

}  // namespace tf_darshan
