#include "common/events.h"

#include "gtest/gtest.h"

namespace tf_ingest {
namespace {

uint64_t recorded_bytes = 0;
int cache_depth = 0;

EventSink sink{{false},
               [](const Event* event) { recorded_bytes += event->bytes; },
               [] { ++cache_depth; },
               [] { --cache_depth; },
               [] {}};

TEST(Events, ReachTheSinkOnlyWhileItListens) {
  Event event;
  event.bytes = 7;
  TfIngestAttachEventSink(nullptr);
  Emit(event);
  TfIngestAttachEventSink(&sink);
  Emit(event);
  EXPECT_FALSE(Tracing());
  EXPECT_EQ(recorded_bytes, 0u);

  sink.listening = true;
  Emit(event);
  EXPECT_TRUE(Tracing());
  EXPECT_EQ(recorded_bytes, 7u);
}

TEST(Events, ACacheScopeLeavesOnlyWhatItEntered) {
  TfIngestAttachEventSink(nullptr);
  {
    CacheIoScope before_the_tracer;
    TfIngestAttachEventSink(&sink);
    CacheIoScope after_the_tracer;
    EXPECT_EQ(cache_depth, 1);
  }
  EXPECT_EQ(cache_depth, 0);
}

}  // namespace
}  // namespace tf_ingest
