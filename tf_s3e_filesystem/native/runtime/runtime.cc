#include "tf_s3e_filesystem/native/runtime/runtime.h"

#include <atomic>
#include <csignal>
#include <functional>
#include <type_traits>
#include <utility>

#include "common/entry.h"
#include "tf_s3e_filesystem/native/base/inherited.h"
#include "tf_s3e_filesystem/native/base/interpreter.h"
#include "tf_s3e_filesystem/native/base/statistics.h"
#include "tf_s3e_filesystem/native/client/client.h"
#include "tf_s3e_filesystem/native/client/range_source.h"
#include "tf_s3e_filesystem/native/filesystem/event_file_reader.h"
#include "tf_s3e_filesystem/native/filesystem/lookup.h"
#include "tf_s3e_filesystem/native/runtime/settings.h"
#include "tf_s3e_filesystem/native/store/object_store.h"

namespace s3e {
namespace {

using tf_ingest::Value;

// Never changes once published, so an open file keeps what it was opened with.
struct Runtime {
  Value settings;
  std::shared_ptr<Client> client;
  std::shared_ptr<RangeSource> source;
  std::shared_ptr<const ObjectStore> store;
  ReadOptions read_options;
};

struct Published {
  std::shared_ptr<const Runtime> runtime;
};

std::shared_ptr<const Runtime> Latest() { return Inherited<Published>()->runtime; }

// The settings are stale while these differ.
std::atomic<uint64_t> times_outdated{0};
std::atomic<uint64_t> times_reloaded{0};
std::atomic<tf_ingest::EntryPoint> reload_settings{nullptr};

// Keeps the connections, the credentials and the bound on uploads where their settings allow.
void Configure(const Value& settings) {
  const auto old = Latest();
  const auto same = [&](const char* group) {
    return old && old->settings[group] == settings[group];
  };
  auto next = std::make_shared<Runtime>();
  next->settings = settings;
  next->client = same("client") ? old->client : std::make_shared<Client>(ClientConfigOf(settings));
  next->source = same("client") ? old->source : MakeRangeSource(next->client);
  next->store = same("client") && same("upload")
                    ? old->store
                    : std::make_shared<ObjectStore>(next->client, UploadOptionsOf(settings));
  next->read_options = ReadOptionsOf(settings);
  std::shared_ptr<const Runtime> published = std::move(next);
  Inherited<Published>()->runtime.swap(published);
}

Status ReloadIfStale() {
  const uint64_t outdated = times_outdated;
  if (outdated == times_reloaded) return {};
  const tf_ingest::EntryPoint reload = reload_settings;
  if (reload == nullptr) return {};
  const Status status = Caught([&] { tf_ingest::Ask(reload, Value::Record({})); });
  if (status.ok()) times_reloaded = outdated;
  // KeyboardInterrupt cannot pass through native code, so it is raised anew.
  if (status.code() == Code::kCancelled) std::raise(SIGINT);
  return status;
}

Status Current(std::string_view url, std::shared_ptr<const Runtime>* runtime, Path* path) {
  RETURN_IF_ERROR(ParsePath(url, path));
  RETURN_IF_ERROR(ReloadIfStale().WithContext(url));
  *runtime = Latest();
  if (*runtime) return {};
  return {Code::kFailedPrecondition, "S3 has no settings: import tf_s3e_filesystem first"};
}

}  // namespace

Status RunAt(std::string_view url, const std::function<Status(Location&)>& operation) {
  const CallScope call;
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

ReadOptions LatestReadOptions() {
  const auto runtime = Latest();
  return runtime ? runtime->read_options : ReadOptions();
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

TF_INGEST_ENTRY(s3e_configure) {
  Configure(request["settings"]);
  return {};
}

// The next operation will call `reload`.
TF_INGEST_ENTRY(s3e_outdate_settings) {
  ++times_outdated;
  return {};
}

// `reload` calls s3e_configure, or fails. Zero ends the calls, before the interpreter goes.
TF_INGEST_ENTRY(s3e_reload_settings_through) {
  reload_settings = request["reload"].address<std::remove_pointer_t<tf_ingest::EntryPoint>>();
  return {};
}

}  // namespace s3e
