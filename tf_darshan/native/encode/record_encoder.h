// Writes the IoRecord of io_record.proto.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tf_darshan/native/encode/contents.h"
#include "tf_darshan/native/encode/proto_writer.h"

namespace tf_darshan {

// Who is recording. The launcher's variables say, so Python finds it out.
struct Identity {
  int64_t rank = 0;
  int64_t world_size = 0;
  std::string job_id;
  std::string command;
  std::string arguments;
};

// What the record says besides the capture's own counters.
struct Circumstances {
  Identity identity;
  std::string engine;
  std::string engine_reason;
  std::vector<std::string> warnings;
  int64_t duration_ns = 0;
  int64_t forks = 0;
  int64_t bytes_of_children = 0;
  bool job_is_counted = false;
  int64_t undrawn_events = 0;
  int64_t cpu_ns = 0;
  int64_t major_faults = 0;
  int64_t bytes_mapped_before = 0;
  // TensorFlow 2.16 cuts its ids for threads to 32 bits.
  bool short_thread_ids = false;

  int64_t LineId(const ThreadLog& thread) const {
    return static_cast<int64_t>(short_thread_ids ? uint32_t(thread.handle_hash)
                                                 : thread.handle_hash);
  }
};

void WriteRecord(ProtoWriter& out, const Capture& capture, const Contents& contents,
                 const Circumstances& circumstances);

}  // namespace tf_darshan
