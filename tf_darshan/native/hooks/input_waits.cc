#include "tf_darshan/native/hooks/input_waits.h"

#include <mutex>

#include "common/loaded_library.h"
#include "tf_darshan/native/hooks/installation.h"
#include "tf_darshan/native/patch/got_patcher.h"
#include "tf_darshan/native/record/active_capture.h"
#include "tf_darshan/native/record/ledger.h"

namespace tf_darshan {
namespace {

// tensorflow::data::IteratorResource::GetNext(OpKernelContext*, std::vector<Tensor>*, bool*)
constexpr char kGetNext[] =
    "_ZN10tensorflow4data16IteratorResource7GetNextEPNS_15OpKernelContextEPSt6vectorINS_"
    "6TensorESaIS5_EEPb";

// The name fixes the parameters as four pointers. The status comes back in a register, or through
// a pointer that goes before them, and passing five words on and one back serves both ways.
using GetNext = void* (*)(void*, void*, void*, void*, void*);
GetNext get_next = nullptr;

void* TimedGetNext(void* a, void* b, void* c, void* d, void* e) {
  Ledger* ledger = ActiveLedger();
  if (ledger == nullptr || this_thread.waits_for_input) return get_next(a, b, c, d, e);
  const int64_t start = ReadClock(CLOCK_MONOTONIC);
  ledger->SampleCpu(start);
  this_thread.waits_for_input = true;
  void* status = get_next(a, b, c, d, e);
  this_thread.waits_for_input = false;
  ledger->EnterWait({start, ReadClock(CLOCK_MONOTONIC)});
  return status;
}

}  // namespace

bool WatchInputWaits() {
#if defined(__x86_64__)
  static bool watching = false;
  void* original = tf_ingest::FindInLoadedLibrary("libtensorflow_cc.so.2", kGetNext);
  if (original == nullptr) return false;
  const std::lock_guard lock(InstallationMutex());
  if (get_next == nullptr) {
    get_next = reinterpret_cast<GetNext>(original);
    watching = RedirectOwnCalls(original, reinterpret_cast<void*>(&TimedGetNext));
  }
  return watching;
#else
  return false;
#endif
}

}  // namespace tf_darshan
