#include "tf_arrow_ops/native/ipc/file_index.h"

#include <algorithm>
#include <atomic>
#include <charconv>

#include "tf_arrow_ops/native/base/limits.h"
#include "tf_arrow_ops/native/base/parallel_for.h"
#include "tf_arrow_ops/native/ipc/message.h"
#include "tf_arrow_ops/native/ipc/shard.h"
#include "tf_arrow_ops/native/ipc/stored_message.h"

namespace tf_arrow {
namespace {

constexpr std::string_view kParquetMagic = "PAR1";
constexpr std::string_view kEncryptedParquetMagic = "PARE";
constexpr std::string_view kFeatherV1Magic = "FEA1";

constexpr int64_t kTailBytes = 8 << 10;  // Holds most footers, and saves their round trip.
constexpr int kRequestsAtOnce = 32;

bool StartsWith(std::string_view text, std::string_view start) {
  return text.substr(0, start.size()) == start;
}

bool EndsWith(std::string_view text, std::string_view end) {
  return text.size() >= end.size() && text.substr(text.size() - end.size()) == end;
}

// Both file formats end with a footer, its length and a magic word.
std::string ReadFooter(const ByteSource& source, const Bytes& tail, std::string_view magic) {
  const auto trailer = static_cast<int64_t>(magic.size()) + 4;
  const int64_t length = Load<int32_t>(tail.Slice(tail.size - trailer, 4).data);
  if (length <= 0 || length > std::min(kMaxMetadataBytes, source.size() - trailer)) {
    Corrupt("a footer of ", length, " bytes is absurd in a file of ", source.size());
  }
  const int64_t in_tail = std::min(length, tail.size - trailer);
  return Join(source.Peek({source.size() - trailer - length, length - in_tail}).view(),
              tail.Slice(tail.size - trailer - in_tail, in_tail).view());
}

int64_t CheckedRows(int64_t rows) {
  if (rows < 0 || rows > kMaxBatchRows) {
    Corrupt("a batch of ", rows, " rows is absurd; the limit is ", kMaxBatchRows);
  }
  return rows;
}

// `room` is what the blocks so far leave of the file. Blocks that overlap would let a small file
// ask for endless work.
Block ReadBlock(const Vector& blocks, int64_t index, int64_t file_size, int64_t& room) {
  const auto item = blocks.At<fb::Block>(index);
  const Block block{item.offset, item.metadata_length, item.body_length};
  if (block.offset < 0 || block.offset > file_size || block.metadata_bytes < 8 ||
      block.body_bytes < 0 || block.body_bytes > file_size - block.metadata().end() ||
      (room -= block.whole().length) < 0) {
    Corrupt("truncated or corrupt: the footer lists a body of ", block.body_bytes,
            " bytes at offset ", block.offset, ", which a file of ", file_size, " cannot hold");
  }
  return block;
}

// Our own shards list their row counts, which saves a request for each batch. Decoding checks them.
bool TakeListedRows(std::string_view rows, std::vector<StoredBatch>& batches) {
  for (StoredBatch& batch : batches) {
    const auto [end, error] = std::from_chars(rows.data(), rows.data() + rows.size(), batch.rows);
    // An empty batch is never decoded, so nothing would check a count of zero.
    if (error != std::errc() || CheckedRows(batch.rows) == 0) return false;
    rows.remove_prefix(std::min<size_t>(end - rows.data() + 1, rows.size()));
  }
  return rows.empty();
}

StoredDictionary DescribeDictionary(const Block& block, const Message& message) {
  return {block, message.header[fb::dictionary_batch::kId],
          message.header[fb::dictionary_batch::kIsDelta] != 0};
}

void IndexArrowFile(const ByteSource& source, FileIndex& index) {
  const ShardNotes notes = ReadShardNotes(index.header);
  if (notes.checksums) index.seal = SealInFooter(index.header);
  index.schema = ParseHeader(index.format, index.header);
  const Table footer = Table::Root(index.header);
  int64_t room = source.size();
  const Vector dictionaries = footer[fb::footer::kDictionaries];
  for (int64_t i = 0; i < dictionaries.size(); ++i) {
    index.dictionaries.push_back({ReadBlock(dictionaries, i, source.size(), room)});
  }
  std::sort(index.dictionaries.begin(), index.dictionaries.end(),
            [](const auto& a, const auto& b) { return a.block.offset < b.block.offset; });
  const Vector batches = footer[fb::footer::kRecordBatches];
  for (int64_t i = 0; i < batches.size(); ++i) {
    index.batches.push_back({ReadBlock(batches, i, source.size(), room)});
  }

  const size_t threads = source.remote() ? kRequestsAtOnce : 1;
  ParallelFor(index.dictionaries.size(), threads, [&](size_t i) {
    const Block block = index.dictionaries[i].block;
    const Bytes bytes = source.Peek(block.metadata());
    index.dictionaries[i] =
        DescribeDictionary(block, ParseMessage(bytes.view(), MessageKind::kDictionary));
  });
  const bool is_listed = TakeListedRows(notes.batch_rows, index.batches);
  std::atomic<bool> compressed = notes.compressed.value_or(false);
  // All batches of one shard are compressed alike.
  const size_t unknown = !is_listed ? index.batches.size() : notes.compressed ? 0 : 1;
  ParallelFor(std::min(unknown, index.batches.size()), threads, [&](size_t i) {
    const Bytes bytes = source.Peek(index.batches[i].block.metadata());
    const Message message = ParseMessage(bytes.view(), MessageKind::kRecordBatch);
    if (!is_listed) index.batches[i].rows = CheckedRows(message.header[fb::record_batch::kLength]);
    if (CodecOf(message)) compressed = true;
  });
  index.compressed = compressed;
}

// A stream can only be walked, one message after another.
class StreamWalker {
 public:
  explicit StreamWalker(const ByteSource& source) : source_(source) {}

  void Index(FileIndex& index) {
    index.header = Metadata(0);
    const Message first = ParseMessage(index.header, MessageKind::kSchema);
    index.schema = ParseSchema(first.header);
    for (int64_t offset = first.metadata_bytes + first.body_bytes; offset != source_.size();) {
      const std::string_view metadata = Metadata(offset);
      if (metadata.empty()) return RejectSecondStream(offset + 8);
      const Message message = ParseMessage(metadata);
      const Block block{offset, message.metadata_bytes, message.body_bytes};
      offset = block.whole().end();
      if (offset > source_.size()) {
        Corrupt("truncated: a batch ends at byte ", offset, ", but the data at ", source_.size());
      }
      if (message.kind == MessageKind::kDictionary) {
        index.dictionaries.push_back(DescribeDictionary(block, message));
      } else {
        const Table batch = ParseMessage(metadata, MessageKind::kRecordBatch).header;
        index.batches.push_back({block, CheckedRows(batch[fb::record_batch::kLength])});
        index.compressed = index.compressed || CodecOf(message);
        // Where batches are tiny, a round trip for each costs more than reading them all.
        const bool tiny = source_.remote() && block.whole().length < (32 << 10);
        window_bytes_ = tiny ? 1 << 20 : std::max(kLeastWindow, block.metadata_bytes);
      }
    }
  }

 private:
  static constexpr int64_t kLeastWindow = 2 << 10;

  std::string_view View(int64_t offset, int64_t length) {
    if (offset < start_ || offset + length > start_ + window_.size) {
      const int64_t ahead = std::min(window_bytes_, source_.size() - offset);
      window_ = source_.Peek({offset, std::max(length, ahead)});
      start_ = offset;
    }
    return window_.Slice(offset - start_, length).view();
  }

  std::string_view Metadata(int64_t offset) {
    return View(offset, MetadataBytes(View(offset, std::min<int64_t>(8, source_.size() - offset))));
  }

  // Stopping at the first end marker would silently lose the rows after it.
  void RejectSecondStream(int64_t offset) {
    if (offset + 8 <= source_.size() && Load<int32_t>(View(offset, 4).data()) == -1) {
      Corrupt("a second Arrow stream follows the first, at byte ", offset);
    }
  }

  const ByteSource& source_;
  Bytes window_;
  int64_t start_ = 0;
  int64_t window_bytes_ = kLeastWindow;
};

bool CanStartStream(std::string_view head, int64_t file_size) {
  if (head.size() < 8) return false;
  // Either the continuation marker or, before Arrow 0.15, the length of padded metadata.
  const int64_t first = Load<int32_t>(head.data());
  return first == -1 || (first > 0 && first < file_size && first % 4 == 0);
}

}  // namespace

FileIndex IndexFile(const ByteSource& source) {
  const int64_t size = source.size();
  if (size == 0) Corrupt("truncated: it is empty");
  const Bytes tail = source.Peek({size - std::min(size, kTailBytes), std::min(size, kTailBytes)});
  FileIndex index;
  if (EndsWith(tail.view(), kArrowMagic)) {
    index.header = ReadFooter(source, tail, kArrowMagic);
    IndexArrowFile(source, index);
  } else if (EndsWith(tail.view(), kParquetMagic)) {
    index.format = Format::kParquet;
    index.header = ReadFooter(source, tail, kParquetMagic);
  } else if (EndsWith(tail.view(), kEncryptedParquetMagic)) {
    Corrupt("encrypted Parquet is not read");
  } else if (EndsWith(tail.view(), kFeatherV1Magic)) {
    index.format = Format::kFeatherV1;
  } else {
    const Bytes head = source.Peek({0, std::min<int64_t>(size, 8)});
    if (StartsWith(head.view(), kArrowMagic) || StartsWith(head.view(), kParquetMagic)) {
      Corrupt("truncated: it starts as ", head.data[0] == 'A' ? "an Arrow" : "a Parquet",
              " file, but ends after ", size, " bytes with no footer");
    }
    if (!CanStartStream(head.view(), size)) Corrupt("not Arrow, Feather or Parquet data");
    index.format = Format::kArrowStream;
    StreamWalker(source).Index(index);
  }
  return index;
}

bool VerifyFile(const ByteSource& source) {
  const FileIndex index = IndexFile(source);
  if (!index.seal) return false;
  std::vector<std::pair<Block, MessageKind>> messages;
  for (const auto& each : index.dictionaries)
    messages.emplace_back(each.block, MessageKind::kDictionary);
  for (const auto& each : index.batches)
    messages.emplace_back(each.block, MessageKind::kRecordBatch);
  ParallelFor(messages.size(), source.remote() ? 8 : 1, [&](size_t i) {
    const auto& [block, kind] = messages[i];
    StoredMessage(source.Read(block.whole()), block, kind, index.seal).ReadBody(source);
  });
  const size_t after = kEndOfStream.size() + index.header.size() + 4 + kArrowMagic.size();
  const Range marker{source.size() - static_cast<int64_t>(after), kEndOfStream.size()};
  const int64_t first = messages.empty() ? marker.offset : messages[0].first.offset;
  if (Crc32c(source.Peek({0, first}).view()) != index.seal) {
    Corrupt("damaged: the schema at its start does not match its checksum");
  }
  if (source.Peek(marker).view() != kEndOfStream) Corrupt("damaged: the end marker is wrong");
  return true;
}

uint32_t SealOf(Format format, std::string_view header) {
  return format == Format::kArrowFile ? SealInFooter(header) : Crc32c(ShardStart(header));
}

Schema ParseHeader(Format format, std::string_view header) {
  return format == Format::kArrowFile ? ParseSchema(Table::Root(header)[fb::footer::kSchema])
                                      : ParseSchemaMessage(header);
}

}  // namespace tf_arrow
