#include "tf_darshan/native/plugin/entries.h"

#include <atomic>
#include <utility>

#include "common/entry.h"
#include "tf_darshan/native/hooks/input_waits.h"
#include "tf_darshan/native/plugin/guard.h"
#include "tf_darshan/native/plugin/ledger_file.h"
#include "tf_darshan/native/plugin/tracer.h"

namespace tf_darshan {

using tf_ingest::Value;

namespace {

std::atomic<tf_ingest::EntryPoint> refresh_settings{nullptr};

Settings SettingsOf(const Value& given) {
  Settings settings;
  settings.enabled = given["enabled"].flag();
  settings.capture.timeline = given["timeline"].flag();
  settings.capture.max_events = given["max_events"].integer(0);
  settings.capture.max_files = given["max_files"].integer(1);
  settings.capture.filter.set_default(given["record_by_default"].flag());
  for (const Value& rule : given["rules"].list()) {
    settings.capture.filter.Add(rule["folder"].string(), rule["recorded"].flag());
  }
  settings.darshan.wanted = given["use_darshan"].flag();
  settings.darshan.mpi_may_follow = given["mpi_may_follow"].flag();
  for (const Value& path : given["darshan_candidates"].list()) {
    settings.darshan.candidates.push_back(path.string());
  }
  settings.max_drawn_events = given["max_drawn_events"].integer(-1);
  settings.identity = {given["rank"].integer(), given["world_size"].integer(),
                       given["job_id"].string(), given["command"].string(),
                       given["arguments"].string()};
  settings.short_thread_ids = given["short_thread_ids"].flag();
  return settings;
}

}  // namespace

void StartCapture() {
  Guarded("refresh its settings", [] {
    if (const auto refresh = refresh_settings.load()) tf_ingest::Ask(refresh, Value::Record({}));
  });
  Guarded("start a capture", [] { Tracer::Instance().Start(); });
}

void StopCapture() {
  Guarded("stop a capture", [] { Tracer::Instance().Stop(); });
}

TF_INGEST_ENTRY(tf_darshan_configure) {
  Tracer::Instance().Configure(SettingsOf(request));
  return {};
}

// `refresh` is asked as each capture starts, to bring the settings up to date. It may be null.
TF_INGEST_ENTRY(tf_darshan_on_start) {
  refresh_settings.store(reinterpret_cast<tf_ingest::EntryPoint>(request["refresh"].integer()));
  return {};
}

TF_INGEST_ENTRY(tf_darshan_engine) {
  const Untraced untraced;
  const EngineChoice choice = Tracer::Instance().Engine();
  return Value::Record({{"engine", choice.name()}, {"reason", choice.reason}});
}

// These three capture without TensorFlow.
TF_INGEST_ENTRY(tf_darshan_start) {
  StartCapture();
  return {};
}

TF_INGEST_ENTRY(tf_darshan_stop) {
  StopCapture();
  return {};
}

TF_INGEST_ENTRY(tf_darshan_collect) {
  std::string xspace;
  Guarded("collect a capture", [&] { xspace = Tracer::Instance().Collect(); });
  return Value::Bytes(std::move(xspace));
}

TF_INGEST_ENTRY(tf_darshan_snapshot) {
  const Untraced untraced;
  return Value::Bytes(Tracer::Instance().Snapshot());
}

// Whether the calling thread's I/O is left out. Gives what it was.
TF_INGEST_ENTRY(tf_darshan_set_untraced) {
  const Purpose purpose = request["untraced"].flag() ? Purpose::kUntraced : Purpose::kJob;
  return std::exchange(this_thread.purpose, purpose) == Purpose::kUntraced;
}

// Whether the job stands still while the calling thread does I/O. Gives what it was.
TF_INGEST_ENTRY(tf_darshan_set_own_thread) {
  return std::exchange(this_thread.runs_the_job, request["own"].flag());
}

TF_INGEST_ENTRY(tf_darshan_create_ledger) {
  const Untraced untraced;
  std::string path;
  Ledger* ledger = CreateLedger(request["name"].string(), &path);
  return Value::Record({{"address", Value::Address(ledger)},
                        {"path", path},
                        {"is_read", Value::Address(&ledger->is_read)},
                        {"workers", Value::Address(&ledger->workers)},
                        {"rows", Value::Address(&ledger->slices)},
                        {"columns", Value::List(kLedgerColumns.begin(), kLedgerColumns.end())},
                        {"slices", Ledger::kSlices},
                        {"slice_ns", int64_t{1} << Ledger::kSliceBits},
                        {"longest_call", Ledger::kLongestCall}});
}

TF_INGEST_ENTRY(tf_darshan_open_ledger) {
  const Untraced untraced;
  return Value::Address(OpenLedger(request["name"].string(), request["path"].string()));
}

// Enters this process's I/O in `ledger` from now on, or in none.
TF_INGEST_ENTRY(tf_darshan_count) {
  const Untraced untraced;
  auto* ledger = request["ledger"].address<Ledger>();
  Tracer::Instance().Count(ledger);
  if (request["as_worker"].flag()) ledger->workers.Add(1);
  return {};
}

TF_INGEST_ENTRY(tf_darshan_watch_input_waits) { return WatchInputWaits(); }

// Brings the ledger's CPU time up to date, and gives the bytes that each living child has moved.
TF_INGEST_ENTRY(tf_darshan_usage) {
  const Untraced untraced;
  if (Ledger* ledger = ActiveLedger()) ledger->SampleCpu(ReadClock(CLOCK_MONOTONIC));
  const auto bytes = ProcessUsage::Now().bytes_of_children;
  return Value::Record({bytes.begin(), bytes.end()});
}

}  // namespace tf_darshan
