#include "tf_arrow_ops/native/dataset/loader.h"

#include <algorithm>
#include <optional>

#include "tf_arrow_ops/native/source/python_host.h"

namespace tf_arrow {
namespace {

constexpr size_t kMaxOpenFiles = 64;
// Small batches are read this much at a time, which makes a request or a mapping worth its cost.
constexpr int64_t kJoinedBytes = 4 << 20;
// On a disk, picking columns out of a smaller batch costs more than reading all of it.
constexpr int64_t kSmallBatchBytes = 256 << 10;

}  // namespace

struct Loader::OpenFile {
  OpenFile(const Plan& plan, size_t file)
      : index(file),
        version(plan.files[file].version),
        source(OpenSource(version, plan.read_mode)),
        dictionaries(plan.files[file].dictionaries, plan.files[file].seal) {}

  size_t index;
  FileVersion version;
  std::unique_ptr<ByteSource> source;
  Dictionaries dictionaries;
};

bool Loader::IsReadWhole(const Plan::Batch& batch) const {
  const Plan::File& file = plan_->files[batch.file];
  return file.request.is_null() &&
         (file.columns->chosen.size() == file.columns->schema.size() ||
          (file.version.is_local() && batch.stored.block.body_bytes < kSmallBatchBytes));
}

bool Loader::CanJoin(size_t first, size_t last, size_t next) const {
  const Plan::Batch& before = plan_->batches[last];
  const Plan::Batch& after = plan_->batches[next];
  const Range range = after.stored.block.whole();
  return before.file == after.file && IsReadWhole(before) && IsReadWhole(after) &&
         before.stored.block.whole().end() == range.offset &&
         range.end() - plan_->batches[first].stored.block.offset <= kJoinedBytes;
}

std::shared_ptr<Loader::OpenFile> Loader::Open(size_t file) {
  const std::lock_guard lock(mutex_);
  const auto found = std::find_if(open_.begin(), open_.end(),
                                  [file](const auto& open) { return open->index == file; });
  if (found != open_.end()) {
    open_.splice(open_.begin(), open_, found);
  } else {
    open_.push_front(std::make_shared<OpenFile>(*plan_, file));
    if (open_.size() > kMaxOpenFiles) open_.pop_back();
  }
  return open_.front();
}

// `arrays` has one for each of the file's chosen columns.
std::shared_ptr<Chunk> Loader::MakeChunk(const Plan::File& file, ArrowArray* const* arrays) const {
  auto chunk = std::make_shared<Chunk>();
  chunk->origin = file.version.path;
  const Plan::Columns& own = *file.columns;
  chunk->columns.resize(own.positions.size());
  if (file.constants != nullptr) {
    const Plan::Columns& shared = file.constants->columns;
    for (size_t i = 0, next = 0; i < shared.positions.size(); ++i) {
      if (shared.positions[i] == Converter::kAbsent) continue;
      chunk->columns[i] = {&shared.schema[shared.positions[i]],
                           file.constants->row->columns[next++], true};
    }
  }
  for (size_t i = 0; i < own.positions.size(); ++i) {
    if (own.positions[i] == Converter::kAbsent) continue;
    chunk->columns[i] = {&own.schema[own.positions[i]], *arrays++, false};
  }
  return chunk;
}

Chunks Loader::LoadIpc(const std::vector<size_t>& batches) {
  const Plan::Batch& first = plan_->batches[batches.front()];
  const Plan::File& file = plan_->files[first.file];
  const std::shared_ptr<OpenFile> open = Open(first.file);
  std::optional<MemorySource> whole;
  if (IsReadWhole(first)) {
    const int64_t start = first.stored.block.offset;
    const int64_t end = plan_->batches[batches.back()].stored.block.whole().end();
    whole.emplace(open->source->Read({start, end - start}), start);
  }
  const ByteSource& source = whole ? *whole : *open->source;
  Chunks chunks;
  for (const size_t index : batches) {
    const StoredBatch& stored = plan_->batches[index].stored;
    const StoredMessage message(source.Peek(whole ? stored.block.whole() : stored.block.metadata()),
                                stored, file.seal);
    const auto decoded = DecodeBatch(*open->source, message, file.columns->schema,
                                     file.columns->chosen, open->dictionaries);
    const std::shared_ptr<Chunk> chunk = MakeChunk(file, decoded->columns.data());
    chunk->stored_bytes = decoded->stored_bytes;
    chunk->decoded_bytes = decoded->decoded_bytes;
    chunk->memory = decoded;
    chunks.push_back(chunk);
  }
  return chunks;
}

std::shared_ptr<const Chunk> Loader::LoadInPython(const Plan::Batch& batch) const {
  const Plan::File& file = plan_->files[batch.file];
  int64_t bytes = 0;
  const auto array = ReadBatchInPython(file.request, Value::Decode(batch.request), bytes);
  if (array->length != batch.stored.rows || array->offset != 0 ||
      array->n_children != static_cast<int64_t>(file.columns->chosen.size())) {
    Corrupt("expected a batch of ", batch.stored.rows, " rows, found ", array->length);
  }
  const std::shared_ptr<Chunk> chunk = MakeChunk(file, array->children);
  chunk->stored_bytes = chunk->decoded_bytes = bytes;
  chunk->memory = array;
  return chunk;
}

Chunks Loader::Load(const std::vector<size_t>& batches) {
  const Plan::Batch& first = plan_->batches[batches.front()];
  const Plan::File& file = plan_->files[first.file];
  return InContext(file.version.path, [&]() -> Chunks {
    if (file.columns->chosen.empty()) return Chunks(batches.size(), MakeChunk(file, nullptr));
    return file.request.is_null() ? LoadIpc(batches) : Chunks{LoadInPython(first)};
  });
}

}  // namespace tf_arrow
