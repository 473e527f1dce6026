#include "tf_darshan/native/encode/record_encoder.h"

#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <functional>
#include <numeric>

#include "tf_darshan/native/encode/mounts.h"
#include "tf_darshan/native/encode/table_writer.h"

namespace tf_darshan {
namespace {

constexpr int kFormatVersion = 1;

enum Field {
  kVersion = 1,
  kHost,
  kPid,
  kRank,
  kJobId,
  kCommand,
  kEngine,
  kEngineReason,
  kStartUnixNs,
  kDurationNs,
  kTimeline,
  kMaxEvents,
  kDroppedEvents,
  kUndrawnEvents,
  kForks,
  kWarnings,
  kBusyNs,
  kBucketNs,
  kFilesTable = 20,
  kPosixTable,
  kStdioTable,
  kS3Table,
  kArrowTable,
  kCallsTable,
  kLatenciesTable,
  kActivityTable,
  kEventsTable,
  kThreadsTable,
  kWorldSize,
  kUid,
  kCpuCount,
  kCpuNs,
  kMajorFaults,
  kBytesMappedBefore,
  kArguments,
};

struct LayerRow {
  size_t file;
  const LayerCounters* counters;
  std::array<const Transfers*, 2> transfers;
  const RareCounters* rare;
};
using LayerTable = TableWriter<std::vector<LayerRow>>;

// Most captures have no writes and nothing rare, and such columns are not worth a pass each.
class LayerColumns {
 public:
  LayerColumns(LayerTable& table, const std::vector<LayerRow>& rows) : table_(table) {
    table.Integers("file", [](const LayerRow& row) { return row.file; });
    for (const LayerRow& row : rows) {
      for (const size_t direction : {0, 1}) any_[direction] |= row.transfers[direction] != nullptr;
      any_rare_ |= row.rare != nullptr;
    }
  }

  void Rares(std::initializer_list<std::pair<const char*, Rare>> columns) {
    for (const auto& [name, counter] : columns) {
      const size_t index = Index(counter);
      Optional(name, any_rare_,
               [&](const LayerRow& row) { return row.rare ? (*row.rare)[index].Get() : 0; });
    }
  }

  void Lifecycle() {
    const auto column = [&](const char* name, auto get) {
      table_.Integers(name, [&](const LayerRow& row) { return get(*row.counters); });
    };
    column("from_darshan", [](auto& counters) { return counters.from_darshan; });
    column("opens", [](auto& counters) { return counters.opens.Get(); });
    column("closes", [](auto& counters) { return counters.closes.Get(); });
    column("meta_ns", [](auto& counters) { return counters.meta_time.Get(); });
    column("first_open_ns", [](auto& counters) { return counters.opened.first.Get(); });
    column("last_open_ns", [](auto& counters) { return counters.opened.last.Get(); });
    column("first_close_ns", [](auto& counters) { return counters.closed.first.Get(); });
    column("last_close_ns", [](auto& counters) { return counters.closed.last.Get(); });
  }

  void Direction(Category category) {
    const size_t direction = Index(category);
    const std::string verb = kCategoryNames[direction];
    const std::string done = category == Category::kRead ? "read" : "written";
    const auto column = [&](const std::string& name, auto get) {
      Optional(name, any_[direction], [&](const LayerRow& row) {
        return row.transfers[direction] ? get(*row.transfers[direction]) : 0;
      });
    };
    const auto member = [&](const std::string& name, Counter Transfers::* counter) {
      column(name, [&](const Transfers& transfers) { return (transfers.*counter).Get(); });
    };
    column(verb + "s", std::mem_fn(&Transfers::Count));
    member("bytes_" + done, &Transfers::bytes);
    member("zero_" + verb + "s", &Transfers::empty);
    column("sequential_" + verb + "s", std::mem_fn(&Transfers::Sequential));
    member("consecutive_" + verb + "s", &Transfers::consecutive);
    member("max_byte_" + done, &Transfers::max_byte);
    member(verb + "_ns", &Transfers::time);
    member("max_" + verb + "_ns", &Transfers::longest);
    member("max_" + verb + "_size", &Transfers::longest_bytes);
    column("first_" + verb + "_ns", [](auto& transfers) { return transfers.period.first.Get(); });
    column("last_" + verb + "_ns", [](auto& transfers) { return transfers.period.last.Get(); });
    for (size_t bin = 0; bin < kSizeBins; ++bin) {
      column(verb + "_sizes_" + std::to_string(bin),
             [&](auto& transfers) { return transfers.sizes[bin].Get(); });
    }
  }

 private:
  template <typename Get>
  void Optional(std::string_view name, bool any, Get get) {
    any ? table_.Integers(name, get) : table_.Zeros(name);
  }

  LayerTable& table_;
  std::array<bool, 2> any_{};
  bool any_rare_ = false;
};

void WriteLayer(ProtoWriter& out, Field field, Layer layer, const Contents& contents) {
  std::vector<LayerRow> rows;
  for (size_t file = 0; file < contents.files.size(); ++file) {
    if (const LayerCounters* counters = contents.files[file]->counters(layer)) {
      rows.push_back({file,
                      counters,
                      {counters->transfers[0].load(), counters->transfers[1].load()},
                      counters->rare.load()});
    }
  }
  WriteTable(out, field, rows, [&](LayerTable& table) {
    LayerColumns columns(table, rows);
    if (layer == Layer::kPosix) {
      columns.Lifecycle();
      table.Integers("stats", [](const LayerRow& row) { return row.counters->stats.Get(); });
      table.Integers("file_not_aligned", [](auto& row) { return row.counters->off_block.Get(); });
      table.Integers("mem_not_aligned", [](auto& row) { return row.counters->off_memory.Get(); });
      columns.Rares({{"dups", Rare::kDups},
                     {"filenos", Rare::kFilenos},
                     {"seeks", Rare::kSeeks},
                     {"fsyncs", Rare::kFsyncs},
                     {"fdatasyncs", Rare::kFdatasyncs},
                     {"mmaps", Rare::kMmaps},
                     {"bytes_mapped", Rare::kBytesMapped},
                     {"listings", Rare::kListings},
                     {"renames", Rare::kRenames},
                     {"rename_targets", Rare::kRenameTargets},
                     {"unlinks", Rare::kUnlinks},
                     {"rw_switches", Rare::kSwitches}});
    } else if (layer == Layer::kStdio) {
      columns.Lifecycle();
      columns.Rares(
          {{"fdopens", Rare::kFdopens}, {"seeks", Rare::kSeeks}, {"flushes", Rare::kFlushes}});
    } else if (layer == Layer::kS3) {
      table.Integers("stats", [](const LayerRow& row) { return row.counters->stats.Get(); });
      table.Integers("meta_ns", [](const LayerRow& row) { return row.counters->meta_time.Get(); });
      columns.Rares({{"requests", Rare::kRequests},
                     {"retries", Rare::kRetries},
                     {"request_ns", Rare::kRequestTime},
                     {"bytes_fetched", Rare::kBytesFetched},
                     {"bytes_uploaded", Rare::kBytesUploaded},
                     {"bytes_wasted", Rare::kBytesWasted},
                     {"stalls", Rare::kStalls},
                     {"stall_ns", Rare::kStallTime},
                     {"cache_hits", Rare::kCacheHits},
                     {"cache_bytes", Rare::kCacheBytes}});
    } else {
      columns.Rares({{"decodes", Rare::kDecodes},
                     {"bytes_decoded", Rare::kBytesDecoded},
                     {"decode_ns", Rare::kDecodeTime}});
    }
    columns.Direction(Category::kRead);
    if (layer != Layer::kMapped) columns.Direction(Category::kWrite);
  });
}

// As last seen, or further if the job wrote past that.
int64_t SizeOf(const File* file) {
  int64_t size = file->size.Get();
  if (file->path() == FileTable::kOtherFiles) return size;
  for (const Layer layer : {Layer::kPosix, Layer::kStdio, Layer::kS3}) {
    const LayerCounters* counters = file->counters(layer);
    const Transfers* writes =
        counters ? counters->transfers[Index(Category::kWrite)].load() : nullptr;
    if (writes && writes->bytes.Get() > 0) size = std::max(size, writes->max_byte.Get() + 1);
  }
  return size;
}

void WriteFiles(ProtoWriter& out, const Contents& contents) {
  const Mounts mounts;
  const auto locate = [&](const File* file) {
    return mounts.Find(file->path(), file->device.Get());
  };
  WriteTable(out, kFilesTable, contents.files, [&](auto& table) {
    table.Texts("path", [](const File* file) { return file->path(); });
    table.Labels("kind", [](const File* file) { return kFileKindNames[Index(file->kind.load())]; });
    table.Integers("size", SizeOf);
    table.Integers("block_size", [](const File* file) { return file->block_size.load(); });
    table.Labels("mount", [&](const File* file) { return locate(file).mount; });
    table.Labels("filesystem", [&](const File* file) { return locate(file).filesystem; });
  });
}

void WriteCalls(ProtoWriter& out, const Contents& contents) {
  const auto sum = [&](size_t call, auto get) {
    int64_t total = 0;
    for (const Tally* tally : contents.tallies) {
      if (const CallTotals* totals = tally->totals[call].load()) total += get(*totals).Get();
    }
    return total;
  };
  struct Latency {
    size_t call;
    size_t bin;
    int64_t count;
  };
  std::vector<Latency> latencies;
  std::vector<int64_t> counts(kCalls.size());
  std::vector<size_t> calls(kCalls.size());
  std::iota(calls.begin(), calls.end(), 0);
  for (const size_t call : calls) {
    for (size_t bin = 0; bin < std::tuple_size_v<decltype(CallTotals::latencies)>; ++bin) {
      const int64_t count = sum(call, [&](auto& totals) -> auto& { return totals.latencies[bin]; });
      if (count != 0) latencies.push_back({call, bin, count});
      counts[call] += count;
    }
  }

  WriteTable(out, kCallsTable, calls, [&](auto& table) {
    const auto column = [&](const char* name, Counter CallTotals::* counter) {
      table.Integers(name, [&](size_t call) {
        return sum(call, [&](auto& totals) -> auto& { return totals.*counter; });
      });
    };
    table.Texts("name", [](size_t call) { return kCalls[call].name; });
    table.Labels("layer", [](size_t call) { return kLayerNames[Index(kCalls[call].layer)]; });
    table.Labels("category",
                 [](size_t call) { return kCategoryNames[Index(kCalls[call].category)]; });
    table.Integers("count", [&](size_t call) { return counts[call]; });
    column("bytes", &CallTotals::bytes);
    column("time_ns", &CallTotals::time);
    column("failures", &CallTotals::failures);
    column("failure_ns", &CallTotals::failure_time);
  });
  WriteTable(out, kLatenciesTable, latencies, [](auto& table) {
    table.Integers("call", [](const Latency& row) { return row.call; });
    table.Integers("bin", [](const Latency& row) { return row.bin; });
    table.Integers("count", [](const Latency& row) { return row.count; });
  });
}

void WriteActivity(ProtoWriter& out, const Contents& contents, int64_t duration_ns) {
  const Activity activity(contents);
  out.Integer(kBusyNs, std::min(activity.busy_ns, duration_ns));
  out.Integer(kBucketNs, activity.bucket_ns);
  WriteTable(out, kActivityTable, activity.rows, [](auto& table) {
    constexpr size_t kCategories = kCategoryNames.size();
    table.Integers("bucket", [](auto& row) { return row.bucket; });
    table.Labels("layer", [](auto& row) { return kLayerNames[row.series / kCategories]; });
    table.Labels("category", [](auto& row) { return kCategoryNames[row.series % kCategories]; });
    table.Integers("count", [](auto& row) { return row.count; });
    table.Integers("bytes", [](auto& row) { return row.bytes; });
    table.Integers("time_ns", [](auto& row) { return row.time; });
  });
}

void WriteEvents(ProtoWriter& out, const Contents& contents, const Circumstances& circumstances) {
  WriteTable(out, kEventsTable, contents.events, [](auto& table) {
    table.Integers("start_ns", [](auto& event) -> int64_t { return event->start; });
    table.Integers("duration_ns", [](auto& event) { return event->duration; });
    table.Integers("call", [](auto& event) { return Index(event->call()); });
    table.Integers("thread", [](auto& event) { return event.thread; });
    table.Integers("file", [](auto& event) { return event.file_row; });
    table.Integers("offset", [](auto& event) { return event->offset; });
    table.Integers("length", [](auto& event) -> int64_t { return event->length; });
  });
  WriteTable(out, kThreadsTable, contents.threads, [&](auto& table) {
    table.Integers("line_id", [&](const ThreadLog* log) { return circumstances.LineId(*log); });
    table.Integers("tid", [](const ThreadLog* log) { return log->tid; });
    table.Labels("name", [](const ThreadLog* log) { return log->name; });
  });
}

void WriteProcess(ProtoWriter& out, const Identity& identity) {
  utsname system{};
  uname(&system);
  cpu_set_t cpus;
  const bool has_affinity = sched_getaffinity(0, sizeof(cpus), &cpus) == 0;
  out.Bytes(kHost, system.nodename);
  out.Integer(kPid, getpid());
  out.Integer(kUid, getuid());
  out.Integer(kCpuCount, has_affinity ? CPU_COUNT(&cpus) : sysconf(_SC_NPROCESSORS_ONLN));
  out.Integer(kRank, identity.rank);
  out.Integer(kWorldSize, identity.world_size);
  out.Bytes(kJobId, identity.job_id);
  out.Bytes(kCommand, identity.command);
  out.Bytes(kArguments, identity.arguments);
}

}  // namespace

void WriteRecord(ProtoWriter& out, const Capture& capture, const Contents& contents,
                 const Circumstances& circumstances) {
  out.Integer(kVersion, kFormatVersion);
  WriteProcess(out, circumstances.identity);
  out.Bytes(kEngine, circumstances.engine);
  out.Bytes(kEngineReason, circumstances.engine_reason);
  out.Integer(kStartUnixNs, capture.start_unix);
  out.Integer(kDurationNs, circumstances.duration_ns);
  out.Integer(kTimeline, capture.options.timeline);
  out.Integer(kMaxEvents, capture.options.max_events);
  out.Integer(kDroppedEvents, contents.dropped_events);
  out.Integer(kUndrawnEvents, circumstances.undrawn_events);
  out.Integer(kForks, circumstances.forks);
  out.Integer(kCpuNs, circumstances.cpu_ns);
  out.Integer(kMajorFaults, circumstances.major_faults);
  out.Integer(kBytesMappedBefore, circumstances.bytes_mapped_before);
  for (const std::string& warning : circumstances.warnings) out.Bytes(kWarnings, warning);

  WriteActivity(out, contents, circumstances.duration_ns);
  WriteFiles(out, contents);
  WriteLayer(out, kPosixTable, Layer::kPosix, contents);
  WriteLayer(out, kStdioTable, Layer::kStdio, contents);
  WriteLayer(out, kS3Table, Layer::kS3, contents);
  WriteLayer(out, kArrowTable, Layer::kMapped, contents);
  WriteCalls(out, contents);
  WriteEvents(out, contents, circumstances);
}

}  // namespace tf_darshan
