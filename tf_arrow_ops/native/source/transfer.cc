#include "tf_arrow_ops/native/source/transfer.h"

#include <atomic>
#include <utility>
#include <vector>

#include "common/events.h"
#include "tf_arrow_ops/native/source/waiting.h"

namespace tf_arrow {

const tf_ingest::ReaderTable& S3Table() {
  static std::atomic<const tf_ingest::ReaderTable*> table{nullptr};
  if (table == nullptr) table = tf_ingest::FindReaderTable();
  if (table == nullptr) Fail(Code::kUnimplemented, "import tf_s3e_filesystem to read from S3");
  return *table;
}

// The S3 library holds a reference until it has written its last byte.
struct Transfer::State {
  static void Finish(void* context, int code, const char* message) {
    const std::unique_ptr<std::shared_ptr<State>> held(
        static_cast<std::shared_ptr<State>*>(context));
    State& state = **held;
    std::vector<std::function<void()>> wakes;
    {
      const std::lock_guard lock(state.mutex);
      if (code != 0) state.outcome = Status(static_cast<Code>(code), message);
      state.done = true;
      wakes.swap(state.wakes);
    }
    state.finished.notify_all();
    for (const auto& wake : wakes) wake();
  }

  Bytes bytes;
  std::mutex mutex;
  std::condition_variable finished;
  std::atomic<bool> done{false};
  Status outcome;
  std::vector<std::function<void()>> wakes;
};

Transfer::Transfer(const FileVersion& file, Range range, int64_t priority)
    : state_(std::make_shared<State>()) {
  const tf_ingest::ReaderTable& table = S3Table();
  char* out = nullptr;
  state_->bytes = MakeBytes(range.length, range.offset, [&](char* memory) { out = memory; });
  const tf_ingest::RemoteRequest request{file.path.c_str(),
                                         file.etag.c_str(),
                                         static_cast<uint64_t>(file.size),
                                         static_cast<uint64_t>(range.offset),
                                         static_cast<uint64_t>(range.length),
                                         out,
                                         priority,
                                         &State::Finish,
                                         new std::shared_ptr<State>(state_)};
  number_ = table.fetch(&request);
}

Transfer::~Transfer() {
  if (!state_->done) S3Table().cancel(number_);
}

bool Transfer::WakeWhenDone(std::function<void()> wake) {
  const std::lock_guard lock(state_->mutex);
  if (!state_->done) state_->wakes.push_back(std::move(wake));
  return !state_->done;
}

Bytes Transfer::Take() {
  std::unique_lock lock(state_->mutex);
  WaitUntil(state_->finished, lock, [&] { return state_->done.load(); });
  if (state_->outcome.code() == Code::kFailedPrecondition) FailAsChanged({}, 0);
  ThrowIfError(state_->outcome);
  return state_->bytes;
}

void TraceS3Read(const FileVersion& file, Range range, int64_t start_ns, bool waited) {
  const std::string path = "s3" + file.path.substr(file.path.find("://"));
  tf_ingest::Event event{tf_ingest::EventKind::kS3Stall,
                         false,
                         path.data(),
                         path.size(),
                         range.offset,
                         static_cast<uint64_t>(range.length),
                         file.size,
                         start_ns,
                         tf_ingest::NowNanos()};
  if (waited) tf_ingest::Emit(event);
  event.kind = tf_ingest::EventKind::kS3Read;
  tf_ingest::Emit(event);
}

}  // namespace tf_arrow
