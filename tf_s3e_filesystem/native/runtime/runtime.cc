#include "tf_s3e_filesystem/native/runtime/runtime.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <functional>
#include <mutex>
#include <utility>

#include "common/export.h"
#include "tf_s3e_filesystem/native/base/statistics.h"
#include "tf_s3e_filesystem/native/client/client.h"
#include "tf_s3e_filesystem/native/client/protocol/encoding.h"
#include "tf_s3e_filesystem/native/client/range_source.h"
#include "tf_s3e_filesystem/native/filesystem/event_file_reader.h"
#include "tf_s3e_filesystem/native/filesystem/lookup.h"
#include "tf_s3e_filesystem/native/runtime/last_error.h"
#include "tf_s3e_filesystem/native/runtime/settings.h"
#include "tf_s3e_filesystem/native/store/object_store.h"

namespace s3e {
namespace {

// Never changes once published, so an open file keeps what it was opened with.
struct Runtime {
  Settings settings;
  size_t environment = 0;
  Status status;
  std::shared_ptr<Client> client;
  std::shared_ptr<RangeSource> source;
  std::shared_ptr<const ObjectStore> store;
  ReadOptions read_options;
};

// Stands for the variables that may bear on the settings.
size_t HashEnvironment() {
  size_t hash = 0;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    const std::string_view name = variable.substr(0, variable.find('='));
    const std::string_view end = name.substr(name.rfind('_') + 1);
    if (StartsWith(name, "AWS_") || StartsWith(name, "S3") || end == "proxy" || end == "PROXY" ||
        end == "BUNDLE" || name == "HOME") {
      hash += std::hash<std::string_view>()(variable);
    }
  }
  return hash;
}

// Never destroyed, as TensorFlow's threads may open files while the process exits.
class Published {
 public:
  static Published& Instance() {
    static auto* const instance = new Published;
    return *instance;
  }

  std::shared_ptr<const Runtime> Get() {
    const std::lock_guard lock(mutex_);
    return runtime_;
  }

  void Set(std::shared_ptr<const Runtime> runtime) {
    const std::lock_guard lock(mutex_);
    runtime_.swap(runtime);
  }

 private:
  Published() {
    const auto unlock = [] { Instance().mutex_.unlock(); };
    pthread_atfork([] { Instance().mutex_.lock(); }, unlock, unlock);
  }

  std::mutex mutex_;
  std::shared_ptr<const Runtime> runtime_;
};

std::atomic<void (*)()> reload_settings{nullptr};

// Keeps the connections, the credentials and the bound on uploads where their settings allow.
void Configure(Settings settings) {
  const auto old = Published::Instance().Get();
  auto next = std::make_shared<Runtime>();
  next->environment = HashEnvironment();
  if (const std::string error = settings.Error(); !error.empty()) {
    next->status = {Code::kInvalidArgument, error};
  } else {
    const bool same_client = old && settings.SameGroup(old->settings, "client");
    next->client = same_client ? old->client : std::make_shared<Client>(settings.Client());
    next->source = same_client ? old->source : MakeRangeSource(next->client);
    next->store = same_client && settings.SameGroup(old->settings, "upload")
                      ? old->store
                      : std::make_shared<ObjectStore>(next->client, settings.Upload());
    next->read_options = settings.Read();
  }
  next->settings = std::move(settings);
  Published::Instance().Set(std::move(next));
}

Status Current(std::string_view url, std::shared_ptr<const Runtime>* runtime, Path* path) {
  RETURN_IF_ERROR(ParsePath(url, path));
  *runtime = Published::Instance().Get();
  const bool stale =
      !*runtime || !(*runtime)->status.ok() || (*runtime)->environment != HashEnvironment();
  if (const auto reload = reload_settings.load(); stale && reload != nullptr) {
    reload();
    *runtime = Published::Instance().Get();
  }
  if (!*runtime) {
    return {Code::kFailedPrecondition, "S3 has no settings: import tf_s3e_filesystem first"};
  }
  return (*runtime)->status.WithContext(url);
}

}  // namespace

Status RunAt(std::string_view url, const std::function<Status(Location&)>& operation) {
  std::shared_ptr<const Runtime> runtime;
  Location location;
  RETURN_IF_ERROR(Current(url, &runtime, &location.path));
  location.store = runtime->store;
  const Span span;
  Status status = operation(location);
  // That a path is missing, or is of the other kind, is what `exists` and `isdir` ask.
  const bool answered =
      status.ok() || status.code() == Code::kNotFound || status.code() == Code::kFailedPrecondition;
  span.End(tf_ingest::EventKind::kS3Lookup, location.path.Object().Url(), 0, -1, location.file_size,
           !answered);
  return status;
}

Status StatAt(Location& location, Entry* entry) {
  RETURN_IF_ERROR(Stat(*location.store, location.path, entry));
  if (entry->kind == Kind::kFile) location.file_size = static_cast<int64_t>(entry->object.size);
  return {};
}

Status ResolveForReading(std::string_view url, std::shared_ptr<RangeSource>* source,
                         ObjectName* object, ReadOptions* options) {
  std::shared_ptr<const Runtime> runtime;
  Path path;
  RETURN_IF_ERROR(Current(url, &runtime, &path));
  if (!path.CanBeFile()) return IsAFolder(path);
  *source = runtime->source;
  *object = path.Object();
  *options = runtime->read_options;
  return {};
}

Status OpenForReading(std::string_view url, std::unique_ptr<Reader>* reader) {
  std::shared_ptr<RangeSource> source;
  ObjectName object;
  ReadOptions options;
  RETURN_IF_ERROR(ResolveForReading(url, &source, &object, &options));
  const auto open = [=] { return OpenReader(source, object, options); };
  *reader = IsEventFile(object.key) ? FollowEventFile(open) : open();
  return {};
}

}  // namespace s3e

TF_INGEST_EXPORT int s3e_configure(const char* packed, size_t size) {
  return s3e::ReturnCode(s3e::Caught([&] {
    s3e::Configure(s3e::Settings({packed, size}));
    return s3e::Status();
  }));
}

// `reload` calls s3e_configure. Null ends the calls, before the interpreter goes.
TF_INGEST_EXPORT void s3e_on_environment_change(void (*reload)()) { s3e::reload_settings = reload; }
