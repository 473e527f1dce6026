#include "tf_s3e_filesystem/native/prefetch/reader.h"

#include <atomic>
#include <utility>

#include "tf_s3e_filesystem/native/base/per_process.h"
#include "tf_s3e_filesystem/native/prefetch/hint_store.h"
#include "tf_s3e_filesystem/native/prefetch/object_reader.h"
#include "tf_s3e_filesystem/native/prefetch/process_limits.h"

namespace s3e {
namespace {

std::shared_ptr<ObjectReader> NewObjectReader(std::shared_ptr<RangeSource> source, ObjectName name,
                                              const ReadOptions& options) {
  ApplyProcessLimits(options);
  return std::make_shared<ObjectReader>(
      std::make_shared<RemoteObject>(std::move(source), std::move(name), options));
}

// In a forked child the parent's reader has lost its threads and its memory, and
// its locks may be held. So the child leaks it, and goes on with a new reader of
// the same version.
class ForkSafeReader final : public Reader {
 public:
  explicit ForkSafeReader(std::shared_ptr<ObjectReader> reader)
      : current_(new Incarnation{std::move(reader)}) {}

  ~ForkSafeReader() override {
    if (current_.load()->generation == ForkGeneration()) delete current_.load();
  }

  Status Read(uint64_t offset, size_t length, char* out, size_t* bytes_read) override {
    return Current().Read(offset, length, out, bytes_read);
  }
  Status GetVersion(ObjectVersion* version) override { return Current().GetVersion(version); }
  void WillRead(std::vector<ByteRange> ranges) override { Current().WillRead(std::move(ranges)); }

 private:
  struct Incarnation {
    std::shared_ptr<ObjectReader> reader;
    uint64_t generation = ForkGeneration();
  };

  ObjectReader& Current() {
    Incarnation* current = current_;
    if (current->generation == ForkGeneration()) return *current->reader;

    const RemoteObject& old = current->reader->object();
    ApplyProcessLimits(old.options());
    auto object = std::make_shared<RemoteObject>(old.source(), old.name(), old.options());
    if (old.version() != nullptr) static_cast<void>(object->Pin(*old.version()));
    auto fresh = std::make_unique<Incarnation>(
        Incarnation{std::make_shared<ObjectReader>(std::move(object))});
    if (current_.compare_exchange_strong(current, fresh.get())) {
      current = fresh.release();
    }
    return *current->reader;
  }

  std::atomic<Incarnation*> current_;
};

}  // namespace

std::unique_ptr<Reader> OpenReader(std::shared_ptr<RangeSource> source, ObjectName object,
                                   const ReadOptions& options) {
  auto reader = PerProcess<HintStore>().Take(source.get(), object.Url());
  if (!reader) reader = NewObjectReader(std::move(source), std::move(object), options);
  return std::make_unique<ForkSafeReader>(std::move(reader));
}

void HintObject(std::shared_ptr<RangeSource> source, ObjectName object,
                const ReadOptions& options) {
  auto& hints = PerProcess<HintStore>();
  auto reader = NewObjectReader(std::move(source), std::move(object), options);
  if (options.prefetch_blocks != 0U && hints.HasRoom() && reader->Prefetch()) {
    hints.Put(std::move(reader));
  } else {
    Count(Counter::kHintsDropped);
  }
}

void ForgetObject(const ObjectName& object) { PerProcess<HintStore>().Forget(object.Url()); }

}  // namespace s3e
