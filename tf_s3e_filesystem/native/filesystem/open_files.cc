#include "tf_s3e_filesystem/native/filesystem/open_files.h"

#include <chrono>
#include <mutex>
#include <set>
#include <utility>

#include "tf_s3e_filesystem/native/base/per_process.h"
#include "tf_s3e_filesystem/native/client/protocol/encoding.h"

namespace s3e {

struct OpenFile::State {
  // Guarded by the table's lock.
  std::string endpoint;
  ObjectInfo object;
  bool stored = false;

  // Held through a visit, which may wait for the network.
  std::mutex visiting;
  Writer* writer = nullptr;
};

namespace {

using StatePtr = std::shared_ptr<OpenFile::State>;

// A forked child starts with an empty one.
struct Table {
  std::mutex mutex;
  std::set<StatePtr> files;
};

using Found = std::vector<std::pair<StatePtr, ObjectInfo>>;

Found Find(const std::function<bool(const OpenFile::State&)>& wanted) {
  auto& table = PerProcess<Table>();
  const std::lock_guard lock(table.mutex);
  Found found;
  for (const StatePtr& file : table.files) {
    if (wanted(*file)) found.emplace_back(file, file->object);
  }
  return found;
}

bool Matches(const OpenFile::State& file, const ObjectStore& store, const KeyMatch& match) {
  const ObjectName& name = file.object.name;
  return name.bucket == match.bucket &&
         (match.is_prefix ? StartsWith(name.key, match.key) : name.key == match.key) &&
         file.endpoint == store.Endpoint();
}

Status Visit(const Found& files, const std::function<Status(Writer&, const ObjectName&)>& visit) {
  for (const auto& [file, object] : files) {
    const std::lock_guard lock(file->visiting);
    if (file->writer != nullptr) RETURN_IF_ERROR(visit(*file->writer, object.name));
  }
  return {};
}

}  // namespace

OpenFile::OpenFile(Writer* writer, const ObjectStore& store, const ObjectName& name, bool stored)
    : state_(std::make_shared<State>()) {
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  state_->endpoint = store.Endpoint();
  state_->object = {name, 0, "", now.count()};
  state_->stored = stored;
  state_->writer = writer;
  auto& table = PerProcess<Table>();
  const std::lock_guard lock(table.mutex);
  table.files.insert(state_);
}

OpenFile::~OpenFile() {
  Withdraw();
  const std::lock_guard lock(state_->visiting);
  state_->writer = nullptr;
}

void OpenFile::Stored(const ObjectName& name) {
  const std::lock_guard lock(PerProcess<Table>().mutex);
  state_->object.name = name;
  state_->stored = true;
}

void OpenFile::Withdraw() {
  auto& table = PerProcess<Table>();
  const std::lock_guard lock(table.mutex);
  table.files.erase(state_);
}

bool AnyUnstoredFile() {
  return !Find([](const OpenFile::State& file) { return !file.stored; }).empty();
}

std::vector<ObjectInfo> UnstoredFiles(const ObjectStore& store, const KeyMatch& match) {
  std::vector<ObjectInfo> objects;
  const auto wanted = [&](const auto& file) { return !file.stored && Matches(file, store, match); };
  for (auto& [file, object] : Find(wanted)) objects.push_back(std::move(object));
  return objects;
}

Status VisitOpenFiles(const ObjectStore& store, const KeyMatch& match,
                      const std::function<Status(Writer&, const ObjectName&)>& visit) {
  return Visit(Find([&](const auto& file) { return Matches(file, store, match); }), visit);
}

void VisitAllOpenFiles(const std::function<void(Writer&)>& visit) {
  static_cast<void>(Visit(Find([](const auto&) { return true; }), [&](Writer& writer, const auto&) {
    visit(writer);
    return Status();
  }));
}

}  // namespace s3e
