#include "tf_arrow_ops/native/dataset/loader.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "tf_arrow_ops/native/dataset/message_cache.h"
#include "tf_arrow_ops/native/ipc/row_slice.h"
#include "tf_arrow_ops/native/source/python_host.h"

namespace tf_arrow {
namespace {

constexpr size_t kMaxOpenFiles = 1024;
constexpr size_t kMaxCostlyFiles = 64;  // Those that hold a descriptor, or dictionaries.
// On a disk, picking columns out of a smaller batch costs more than reading all of it.
constexpr int64_t kSmallBatchBytes = 256 << 10;
// Damage is narrowed down to this part of a portion, or to a row.
constexpr int64_t kFinestPart = 256;

// A shard's batch begins with its small buffers, such as labels, which every run of rows needs.
int64_t LeadBytes(const Block& block) {
  if (block.body_bytes < kSmallBatchBytes) return 0;
  return std::min<int64_t>(RoundUp(block.body_bytes / 512, kChecksumBlockBytes), 32 << 10);
}

// Not where it would take far more memory than the schedule counts on, as for a table in memory.
bool ShouldPack(const Plan& plan) {
  double packed = 0;
  double planned = 0;
  for (const Plan::Batch& batch : plan.batches) {
    packed += static_cast<double>(batch.stored.rows * plan.converter.packed_row_bytes());
    planned += static_cast<double>(batch.bytes);
  }
  return packed > 0 && packed <= 2 * planned;
}

}  // namespace

Loader::Loader(std::shared_ptr<const Plan> plan, bool shuffled)
    : plan_(std::move(plan)), packs_(shuffled && ShouldPack(*plan_)) {}

struct Loader::OpenFile {
  OpenFile(const Plan& plan, size_t file)
      : index(file),
        version(plan.files[file].version),
        source(OpenSource(version, plan.read_mode, plan.files[file].seal.has_value())),
        dictionaries(plan.files[file].dictionaries, plan.files[file].seal) {}

  size_t index;
  FileVersion version;
  std::shared_ptr<const StoredFile> source;
  Dictionaries dictionaries;
};

struct Loader::Reading {
  std::shared_ptr<OpenFile> open;
  DeferredFile source;
};

// What a task keeps while it waits.
struct Loader::Progress {
  Portions portions;
  size_t next = 0;
  size_t run_end = 0;  // The portions up to here share `reading`.
  std::optional<Reading> reading;
};

bool Loader::IsReadWhole(const Portion& portion) const {
  const Plan::Batch& batch = plan_->batches[portion.batch];
  const Plan::File& file = plan_->files[batch.file];
  return file.request.is_null() && portion.rows == batch.stored.rows &&
         (file.columns->chosen.size() == file.columns->schema.size() ||
          (file.version.is_local() && batch.stored.block.body_bytes < kSmallBatchBytes));
}

bool Loader::Adjoin(const Portion& last, const Portion& next) const {
  const Plan::Batch& before = plan_->batches[last.batch];
  const Plan::Batch& after = plan_->batches[next.batch];
  return before.file == after.file && IsReadWhole(last) && IsReadWhole(next) &&
         before.stored.block.whole().end() == after.stored.block.offset;
}

std::shared_ptr<Loader::OpenFile> Loader::Open(size_t file) {
  std::unique_lock lock(mutex_);
  if (open_by_file_.count(file) == 0) {
    lock.unlock();  // On a network filesystem, opening takes a round trip.
    auto opened = std::make_shared<OpenFile>(*plan_, file);
    lock.lock();
    if (open_by_file_.count(file) == 0) open_by_file_[file] = open_.insert(open_.begin(), opened);
  }
  open_.splice(open_.begin(), open_, open_by_file_[file]);
  const bool is_costly =
      plan_->files[file].version.is_local() || !plan_->files[file].dictionaries.empty();
  while (open_.size() > (is_costly ? kMaxCostlyFiles : kMaxOpenFiles)) {
    open_by_file_.erase(open_.back()->index);
    open_.pop_back();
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

std::shared_ptr<const StoredMessage> Loader::MessageOf(const Portion& portion,
                                                       const Reading& reading,
                                                       const std::string& key) const {
  if (auto kept = FindMessage(key)) return kept;
  const Plan::Batch& batch = plan_->batches[portion.batch];
  const Plan::File& file = plan_->files[batch.file];
  Range range = batch.stored.block.metadata();
  if (file.seal && reading.source.remote() &&
      (portion.rows < batch.stored.rows || IsReadWhole(portion))) {
    range.length += LeadBytes(batch.stored.block);
  }
  const Bytes read = reading.source.Peek(range);  // It may be a part of something far larger.
  const auto copy = [&](char* out) { std::copy_n(read.data, read.size, out); };
  const auto message = std::make_shared<StoredMessage>(MakeBytes(read.size, range.offset, copy),
                                                       batch.stored, file.seal);
  if (!reading.source.remote()) message->RememberChecks();
  KeepMessage(key, message);
  return message;
}

void Loader::ReadPieces(const Portion& portion, const Reading& reading,
                        const StoredMessage& message, int64_t start, int64_t rows,
                        std::vector<Portion::Piece>& pieces) const {
  const Plan::Batch& batch = plan_->batches[portion.batch];
  const Plan::File& file = plan_->files[batch.file];
  const Plan::Columns& columns = *file.columns;
  const bool can_slice = columns.can_slice && !CodecOf(message.message());
  const Status outcome = Caught([&] {
    const bool slices = can_slice && rows < batch.stored.rows;
    Dictionaries& dictionaries = reading.open->dictionaries;
    const auto decoded =
        slices ? DecodeRows(reading.source, message, columns.schema, columns.chosen, start, rows,
                            dictionaries)
               : DecodeBatch(reading.source, message, columns.schema, columns.chosen, dictionaries);
    const std::shared_ptr<Chunk> chunk = MakeChunk(file, decoded->columns.data());
    chunk->first_row = slices ? start : 0;
    chunk->stored_bytes = decoded->stored_bytes;
    chunk->decoded_bytes = decoded->decoded_bytes;
    chunk->memory = decoded;
    if (packs_) plan_->converter.Pack(*chunk, decoded->rows);
    pieces.push_back({start + rows, chunk, {}});
  });
  if (outcome.ok()) return;
  // Only checksums can vouch for the rest of a damaged batch.
  if (outcome.code() != Code::kDataLoss || !can_slice || !file.seal || rows == 1 ||
      rows * kFinestPart <= portion.rows) {
    pieces.push_back({start + rows, nullptr, outcome});
    return;
  }
  ReadPieces(portion, reading, message, start, rows / 2, pieces);
  ReadPieces(portion, reading, message, start + rows / 2, rows - rows / 2, pieces);
}

std::vector<Portion::Piece> Loader::ReadIpc(const Portion& portion, const Reading& reading) const {
  const Plan::Batch& batch = plan_->batches[portion.batch];
  const Block& block = batch.stored.block;
  const std::string key =
      Join(reading.source.Identity(), " ", block.offset, " ", block.metadata_bytes, " ",
           block.body_bytes, " ", batch.stored.rows, " ",
           plan_->files[batch.file].seal ? int64_t{*plan_->files[batch.file].seal} : -1);
  std::vector<Portion::Piece> pieces;
  ReadPieces(portion, reading, *MessageOf(portion, reading, key), portion.start, portion.rows,
             pieces);
  // What was kept may be what is damaged, and may have been damaged on its way.
  if (pieces.size() > 1 || !pieces[0].chunk) ForgetMessage(key);
  return pieces;
}

std::shared_ptr<Chunk> Loader::ReadInPython(const Plan::Batch& batch) const {
  const Plan::File& file = plan_->files[batch.file];
  int64_t bytes = 0;
  const auto array = ReadBatchInPython(file.request, Value::Decode(batch.request), bytes);
  if (array->length != batch.stored.rows || array->offset != 0 ||
      array->n_children != static_cast<int64_t>(file.columns->chosen.size())) {
    Corrupt("expected a batch of ", batch.stored.rows, " rows, found ", array->length);
  }
  std::shared_ptr<Chunk> chunk = MakeChunk(file, array->children);
  chunk->stored_bytes = chunk->decoded_bytes = bytes;
  chunk->memory = array;
  return chunk;
}

void Loader::Run(Progress& progress, int64_t number, const Workers::Wake& wake) {
  const Portions& portions = progress.portions;
  Portion& portion = *portions[progress.next];
  const Plan::Batch& batch = plan_->batches[portion.batch];
  const Plan::File& file = plan_->files[batch.file];
  const int64_t end = portion.start + portion.rows;
  const Status outcome = Caught([&] {
    if (file.columns->chosen.empty() || !file.request.is_null()) {
      const bool is_read = !file.columns->chosen.empty();
      const auto chunk = is_read ? ReadInPython(batch) : MakeChunk(file, nullptr);
      if (packs_) plan_->converter.Pack(*chunk, batch.stored.rows);
      portion.pieces = {{end, chunk, {}}};
      return;
    }
    if (progress.next >= progress.run_end) {
      const std::shared_ptr<OpenFile> open = Open(batch.file);
      progress.reading.emplace(Reading{open, {open->source, number, wake}});
      size_t last = progress.next;
      while (last + 1 < portions.size() && Adjoin(*portions[last], *portions[last + 1])) ++last;
      progress.run_end = last + 1;
    }
    if (IsReadWhole(portion)) {
      const int64_t first = batch.stored.block.offset;
      const Block& last = plan_->batches[portions[progress.run_end - 1]->batch].stored.block;
      progress.reading->source.Hold({first, last.whole().end() - first});
    }
    portion.pieces = ReadIpc(portion, *progress.reading);
    if (progress.next + 1 == progress.run_end)
      portion.transferred = progress.reading->source.Transferred();
  });
  if (!outcome.ok()) portion.pieces = {{end, nullptr, outcome}};
  for (Portion::Piece& piece : portion.pieces) {
    if (file.seal && piece.failure.code() == Code::kNotFound) {  // A new shard has a new name.
      piece.failure = {Code::kFailedPrecondition,
                       "removed or replaced since the dataset was made; make the dataset again"};
    }
    piece.failure =
        Caught([&] { InContext(file.version.path, [&] { ThrowIfError(piece.failure); }); });
  }
}

Workers::Task Loader::TaskFor(Portions portions) {
  const auto progress = std::make_shared<Progress>();
  progress->portions = std::move(portions);
  return [loader = shared_from_this(), progress](int64_t number, const Workers::Wake& wake) {
    try {
      for (; progress->next < progress->portions.size(); ++progress->next)
        loader->Run(*progress, number, wake);
    } catch (const NotYet&) {
      return false;
    }
    return true;
  };
}

}  // namespace tf_arrow
