#include "tf_darshan/native/plugin/tracer.h"

#include <pthread.h>

#include <algorithm>

#include "tf_darshan/native/encode/xspace_encoder.h"
#include "tf_darshan/native/hooks/installation.h"
#include "tf_darshan/native/plugin/event_sink.h"
#include "tf_darshan/native/record/active_capture.h"

namespace tf_darshan {
namespace {

// Long enough for a disk's seek. A call that takes longer is left out rather than waited for.
constexpr std::chrono::milliseconds kPatienceAtStop{20};

// Any capture may end in the middle of a call, but one this long means that storage has stalled.
constexpr int64_t kStalledNs = 250'000'000;

// Less is the chatter of a logger or a resource tracker, and not a worker's input.
constexpr int64_t kBusyChildrenBytes = int64_t{1} << 20;

// TensorFlow takes several microseconds to merge and write each drawn event. Unless the user asks
// for a number, or there are few, that is kept to about a hundredth of the capture.
int64_t DrawnEvents(int64_t setting, size_t events, int64_t duration_ns) {
  constexpr int64_t kFew = 10'000;
  if (setting >= 0) return setting;
  return events <= kFew ? kFew : std::clamp<int64_t>(duration_ns / 500'000, 1'000, 50'000);
}

void WarnOfStalledCalls(const Capture& capture, Circumstances& circumstances) {
  const std::vector<int64_t> calls = CallsInFlight(capture);
  const auto longest = std::max_element(calls.begin(), calls.end());
  if (longest == calls.end() || *longest < kStalledNs) return;
  circumstances.warnings.push_back(
      std::to_string(calls.size()) +
      " call(s) were still waiting when the capture stopped, one for " +
      std::to_string(*longest / 1'000'000) +
      " ms. Their time is in no figure; capture for longer.");
}

Circumstances WithWarnings(Circumstances circumstances, const Capture& capture,
                           const Contents& contents) {
  const auto warn = [&](bool applies, std::string text) {
    if (applies) circumstances.warnings.push_back(std::move(text));
  };
  warn(contents.dropped_events > 0,
       std::to_string(contents.dropped_events) + " events are missing from the timeline; totals " +
           "are exact. Raise max_events (TF_DARSHAN_MAX_EVENTS) from " +
           std::to_string(capture.options.max_events) + " to keep them.");
  warn(capture.files.overflowed(),
       "Files after the first " + std::to_string(capture.options.max_files) + " share the row " +
           "<other files>; totals are exact. Raise max_files (TF_DARSHAN_MAX_FILES) to list them.");
  const std::string children =
      circumstances.job_is_counted
          ? " The I/O of child processes is in the job's counters, but not in a capture."
          : " The I/O of child processes is not recorded; Callback and `tf-darshan run` count it.";
  warn(circumstances.forks > 0, "The process forked " + std::to_string(circumstances.forks) +
                                    " time(s) during the capture." + children);
  warn(circumstances.forks == 0 && circumstances.bytes_of_children >= kBusyChildrenBytes,
       "Child processes read or wrote " + std::to_string(circumstances.bytes_of_children >> 20) +
           " MiB during the capture." + children);
  warn(capture.arena.exhausted(), "The tracer ran out of memory, so some calls are missing.");
  return circumstances;
}

}  // namespace

Tracer& Tracer::Instance() {
  static Tracer& tracer = *new Tracer;  // Threads may record while the process exits.
  return tracer;
}

Tracer::Tracer() {
  InstallationMutex();  // So that no fork is the first to need it.
  pthread_atfork([] { InstallationMutex().lock(); },
                 [] {
                   InstallationMutex().unlock();
                   ++Instance().forks_;
                 },
                 [] {
                   InstallationMutex().unlock();
                   Instance().InForkedChild();
                 });
}

// The child's hooks stay in place, but pass every call on until it joins the job. What the parent's
// other threads were doing is abandoned where it stands.
void Tracer::InForkedChild() {
  const bool was_busy = !mutex_.try_lock();
  const auto calls_darshan = [](const auto& session) { return session->engine != nullptr; };
  const bool in_use =
      was_busy || IsCapturing() || std::any_of(retired_.begin(), retired_.end(), calls_darshan);
  DeactivateInForkedChild();
  ActivateLedger(nullptr);
  counting_ = false;
  has_hooks_ = has_hooks_ && !was_busy;
  SetSinkListening(false);
  DarshanLibrary::BeforeDarshanInForkedChild(in_use);
  new (&mutex_) std::mutex;
  new (&session_) std::unique_ptr<Session>;
  new (&idle_) std::unique_ptr<Session>;
  new (&retired_) std::vector<std::unique_ptr<Session>>;
  if (was_busy) new (&settings_) Settings;
}

void Tracer::Configure(Settings settings) {
  const std::lock_guard lock(mutex_);
  settings_ = std::move(settings);
  if (counting_ && !IsCapturing()) GoIdle();
}

EngineChoice Tracer::Engine() {
  const std::lock_guard lock(mutex_);
  return ChooseEngine(settings_.darshan);
}

void Tracer::Start() {
  const std::lock_guard lock(mutex_);
  StopLocked();
  Retire(std::move(session_));
  if (!settings_.enabled) return;

  const EngineChoice choice = ChooseEngine(settings_.darshan);
  Circumstances circumstances;
  circumstances.identity = settings_.identity;
  circumstances.short_thread_ids = settings_.short_thread_ids;
  circumstances.job_is_counted = counting_;
  circumstances.engine = choice.name();
  circumstances.engine_reason = choice.reason;
  circumstances.bytes_mapped_before = BytesMapped(settings_.capture.filter);
  try {
    WrapperFinder find_wrapper;
    if (choice.library != nullptr) {
      find_wrapper = [&](const char* symbol, void* next) {
        return choice.library->Wrapper(symbol, next);
      };
    }
    // The hooks record nothing until all are in place, so no close can slip past them.
    if (const int failures = InstallHooks(find_wrapper)) {
      circumstances.warnings.push_back(std::to_string(failures) + " libraries could not be " +
                                       "patched, so their I/O is not recorded.");
    }
    has_hooks_ = true;
    auto session = std::make_unique<Session>(settings_.capture);
    if (choice.library != nullptr) {
      session->engine = std::make_unique<DarshanEngine>(*choice.library, session->capture);
      session->capture.darshan = session->engine.get();
    }
    session->circumstances = std::move(circumstances);
    session->max_drawn_events = settings_.max_drawn_events;
    session->usage_at_start = ProcessUsage::Now();
    session->running = true;
    session_ = std::move(session);
  } catch (...) {
    RemoveUnusedHooks();
    throw;
  }
  forks_.store(0);
  Activate(&session_->capture);
  SetSinkListening(true);
  Retire(std::move(idle_));
}

void Tracer::Count(Ledger* ledger) {
  const std::lock_guard lock(mutex_);
  ActivateLedger(ledger);
  counting_ = ledger != nullptr;
  if (!IsCapturing()) GoIdle();
  RemoveUnusedHooks();
}

// A new one each time, since the last does not know of the files that were closed meanwhile.
void Tracer::GoIdle() {
  std::unique_ptr<Session> idle;
  if (counting_) {
    if (!has_hooks_) InstallHooks({});
    has_hooks_ = true;
    idle = std::make_unique<Session>(CaptureOptions{false, false, 0, 0, settings_.capture.filter});
  }
  Activate(idle ? &idle->capture : nullptr);
  SetSinkListening(counting_);
  Retire(std::exchange(idle_, std::move(idle)));
}

void Tracer::RemoveUnusedHooks() {
  if (counting_ || IsCapturing()) return;
  has_hooks_ = false;
  RemoveHooks();
}

void Tracer::Stop() {
  const std::lock_guard lock(mutex_);
  StopLocked();
}

void Tracer::StopLocked() {
  if (!IsCapturing()) return;
  GoIdle();
  session_->running = false;
  // No call can begin during the wait for those in flight, so that time would dilute every rate.
  const int64_t duration_ns = session_->capture.Now();
  Close(session_->capture, kPatienceAtStop);
  Measure(*session_, duration_ns);
  if (session_->engine != nullptr) session_->engine->Finish();
  RemoveUnusedHooks();
  WarnOfStalledCalls(session_->capture, session_->circumstances);
}

void Tracer::Measure(Session& session, int64_t duration_ns) const {
  const ProcessUsage usage = ProcessUsage::Now();
  Circumstances& circumstances = session.circumstances;
  circumstances.duration_ns = duration_ns;
  circumstances.forks = forks_.load();
  circumstances.cpu_ns = usage.cpu_ns - session.usage_at_start.cpu_ns;
  circumstances.major_faults = usage.major_faults - session.usage_at_start.major_faults;
  circumstances.bytes_of_children = usage.BytesOfChildrenSince(session.usage_at_start);
}

std::string Tracer::Collect() {
  const std::lock_guard lock(mutex_);
  if (session_ == nullptr || session_->running) return {};
  const Capture& capture = session_->capture;
  const Contents contents(capture, /*with_events=*/true);
  std::string xspace =
      EncodeXSpace(capture, contents, WithWarnings(session_->circumstances, capture, contents),
                   DrawnEvents(session_->max_drawn_events, contents.events.size(),
                               session_->circumstances.duration_ns));
  Retire(std::move(session_));
  return xspace;
}

std::string Tracer::Snapshot() {
  const std::lock_guard lock(mutex_);
  if (!IsCapturing()) return {};
  const Capture& capture = session_->capture;
  const Contents contents(capture, /*with_events=*/false);
  Measure(*session_, capture.Now());
  ProtoWriter out;
  WriteRecord(out, capture, contents, WithWarnings(session_->circumstances, capture, contents));
  return out.Finish();
}

void Tracer::Retire(std::unique_ptr<Session> session) {
  if (session != nullptr) retired_.push_back(std::move(session));
  retired_.erase(std::remove_if(retired_.begin(), retired_.end(),
                                [](const auto& session) { return !IsInUse(session->capture); }),
                 retired_.end());
}

}  // namespace tf_darshan
