// Starts and stops captures, and a job's counting. There is one for the process, and it knows
// nothing of TensorFlow.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "tf_darshan/native/darshan/engine.h"
#include "tf_darshan/native/darshan/selection.h"
#include "tf_darshan/native/encode/record_encoder.h"
#include "tf_darshan/native/plugin/process_usage.h"
#include "tf_darshan/native/record/ledger.h"

namespace tf_darshan {

struct Settings {
  bool enabled = true;
  CaptureOptions capture;
  DarshanSearch darshan;
  int64_t max_drawn_events = 0;
  Identity identity;
  bool short_thread_ids = false;
};

// Thread-safe. A method that throws leaves the job's calls working.
class Tracer {
 public:
  static Tracer& Instance();

  // For captures that start afterwards.
  void Configure(Settings settings);
  EngineChoice Engine();

  // Discards the last capture, collected or not.
  void Start();
  void Stop();

  // Enters every call in `ledger`, during captures and between them. Null ends that.
  void Count(Ledger* ledger);

  // The stopped capture as an XSpace, once; otherwise empty.
  std::string Collect();

  // The running capture as an IoRecord without events; empty if there is none.
  std::string Snapshot();

 private:
  struct Session {
    explicit Session(CaptureOptions options) : capture(std::move(options)) {}

    Capture capture;
    std::unique_ptr<DarshanEngine> engine;
    Circumstances circumstances;
    int64_t max_drawn_events = 0;
    ProcessUsage usage_at_start;
    bool running = false;
  };

  Tracer();
  void StopLocked();
  void Measure(Session& session, int64_t duration_ns) const;
  bool IsCapturing() const { return session_ != nullptr && session_->running; }
  void GoIdle();
  void RemoveUnusedHooks();
  void Retire(std::unique_ptr<Session> session);
  void InForkedChild();

  std::mutex mutex_;
  Settings settings_;
  std::unique_ptr<Session> session_;
  bool counting_ = false;
  // While counting, this is the active capture whenever `session_` is not.
  std::unique_ptr<Session> idle_;
  bool has_hooks_ = false;
  // Kept until the last call that was in flight at their stop has returned.
  std::vector<std::unique_ptr<Session>> retired_;
  std::atomic<int64_t> forks_{0};
};

}  // namespace tf_darshan
