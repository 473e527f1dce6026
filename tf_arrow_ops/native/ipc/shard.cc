#include "tf_arrow_ops/native/ipc/shard.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "tf_arrow_ops/native/ipc/checksums.h"
#include "tf_arrow_ops/native/ipc/message.h"

namespace tf_arrow {
namespace {

constexpr std::string_view kVersionKey = "tf_ingest.shard_version";
constexpr std::string_view kRowsKey = "tf_ingest.batch_rows";
constexpr std::string_view kCompressedKey = "tf_ingest.compressed";
constexpr std::string_view kVersion = "2";
// A footer ends with the checksum of the file's start, this word, and its own checksum.
constexpr std::string_view kSealWord = "TFIC";
constexpr size_t kSealBytes = 2 * kChecksumBytes + kSealWord.size();
constexpr int64_t kPrefixBytes = 8;

template <typename T>
std::string BytesOf(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

std::string Prefix(int64_t length) { return BytesOf(-1) + BytesOf(static_cast<int32_t>(length)); }

void AddBlocks(FlatBuilder& builder, FlatBuilder::Link from, const std::vector<Block>& blocks) {
  std::vector<fb::Block> items;
  items.reserve(blocks.size());
  for (const Block& block : blocks) {
    items.push_back(
        {block.offset, static_cast<int32_t>(block.metadata_bytes), 0, block.body_bytes});
  }
  builder.AddVector(from, items.data(), static_cast<int64_t>(items.size()), sizeof(fb::Block));
}

}  // namespace

ShardNotes ReadShardNotes(std::string_view footer) {
  const auto require_intact = [&] {
    if (footer.size() < kSealBytes || !EndsWithItsChecksum(footer)) {
      Corrupt("damaged: the footer does not match its checksum");
    }
  };
  // Both the word and the version ask for the check, so that no one fault can switch it off.
  if (footer.size() >= kSealBytes &&
      footer.substr(footer.size() - kSealBytes + kChecksumBytes, kSealWord.size()) == kSealWord) {
    require_intact();
  }
  ShardNotes notes;
  std::string_view version;
  const Vector pairs = Table::Root(footer)[fb::footer::kCustomMetadata];
  for (int64_t i = 0; i < pairs.size(); ++i) {
    const std::string_view key = pairs.TableAt(i)[fb::key_value::kKey];
    const std::string_view value = pairs.TableAt(i)[fb::key_value::kValue];
    if (key == kVersionKey) version = value;
    if (key == kRowsKey) notes.batch_rows = value;
    if (key == kCompressedKey) notes.compressed = value == "1";
  }
  notes.checksums = version == kVersion;
  if (notes.checksums) require_intact();
  return notes.checksums || version == "1" ? notes : ShardNotes();
}

uint32_t SealInFooter(std::string_view footer) {
  const Bytes bytes = Bytes::Borrow(footer);
  return Load<uint32_t>(bytes.Slice(bytes.size - int64_t{kSealBytes}, kChecksumBytes).data);
}

std::string ShardStart(std::string_view schema_message) {
  const std::string_view flatbuffer = schema_message.substr(kPrefixBytes);
  std::string start(kArrowMagic);
  start.resize(8);
  const auto before = static_cast<int64_t>(start.size()) + kPrefixBytes;
  const int64_t size = RoundUp(before + static_cast<int64_t>(flatbuffer.size()), kAlignment);
  start += Join(Prefix(size - before), flatbuffer);
  start.resize(size);
  return start;
}

SealedMessage SealMessage(std::string_view flatbuffer, const Bytes& body, uint32_t seal, char* out,
                          int64_t capacity) {
  const Table root = Table::Root(flatbuffer);
  SealedMessage sealed;
  Table batch = root[fb::message::kHeader];
  if (static_cast<MessageKind>(root[fb::message::kHeaderType]) == MessageKind::kDictionary) {
    sealed.dictionary_id = batch[fb::dictionary_batch::kId];
    batch = batch[fb::dictionary_batch::kData];
  }
  const Vector buffers = batch[fb::record_batch::kBuffers];
  std::vector<Bytes> contents;
  for (int64_t i = 0; i < buffers.size(); ++i) {
    const auto [offset, length] = buffers.At<fb::Buffer>(i);
    contents.push_back(body.Slice(offset, length));
    sealed.body_bytes += RoundUp(length, kAlignment);
  }
  const int64_t table_bytes = (CountChecksumBlocks(sealed.body_bytes) + 1) * kChecksumBytes;
  sealed.metadata_bytes =
      RoundUp(kPrefixBytes + static_cast<int64_t>(flatbuffer.size()) + table_bytes, kAlignment);
  if (sealed.metadata_bytes + sealed.body_bytes > capacity) {
    Fail(Code::kInternal, "a message does not fit the ", capacity, " bytes made for it");
  }

  std::memset(out, 0, sealed.metadata_bytes);
  Join(Prefix(sealed.metadata_bytes - kPrefixBytes), flatbuffer).copy(out, std::string::npos);
  const auto copy_of = [&](std::string_view field) {
    return out + kPrefixBytes + (field.data() - flatbuffer.data());
  };
  // Labels and offsets go first, so that the request for the metadata brings them along.
  std::vector<size_t> order(contents.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_partition(order.begin(), order.end(),
                        [&](size_t i) { return contents[i].size <= sealed.body_bytes / 256; });
  char* new_body = out + sealed.metadata_bytes;
  int64_t offset = 0;
  for (const size_t i : order) {
    const fb::Buffer moved{offset, contents[i].size};
    std::memcpy(copy_of(buffers.bytes()) + i * sizeof(moved), &moved, sizeof(moved));
    offset += RoundUp(moved.length, kAlignment);
    std::fill(std::copy_n(contents[i].data, moved.length, new_body + moved.offset),
              new_body + offset, 0);
  }
  const std::string_view body_length = root[StructField{fb::message::kBodyLength.id, 8}];
  if (!body_length.empty()) std::memcpy(copy_of(body_length), &offset, sizeof(offset));

  Crc32cOfBlocks({new_body, static_cast<size_t>(offset)}, new_body - table_bytes);
  const uint32_t crc =
      seal ^ Crc32c({out, static_cast<size_t>(sealed.metadata_bytes - kChecksumBytes)});
  std::memcpy(new_body - kChecksumBytes, &crc, sizeof(crc));
  return sealed;
}

std::string ShardEnd(std::string_view schema_message, const std::vector<Block>& dictionaries,
                     const std::vector<StoredBatch>& batches, bool compressed) {
  std::vector<Block> blocks;
  std::string rows;
  for (const StoredBatch& batch : batches) {
    blocks.push_back(batch.block);
    rows += Join(rows.empty() ? "" : ",", batch.rows);
  }
  using Slot = FlatBuilder::Slot;
  FlatBuilder builder;
  FlatBuilder::Link schema = 0;
  FlatBuilder::Link dictionary_blocks = 0;
  FlatBuilder::Link batch_blocks = 0;
  FlatBuilder::Link pairs = 0;
  builder.AddTable(FlatBuilder::kRoot,
                   {Slot::Value(fb::footer::kVersion, kMetadataVersion5),
                    Slot::Reference(fb::footer::kSchema, &schema),
                    Slot::Reference(fb::footer::kDictionaries, &dictionary_blocks),
                    Slot::Reference(fb::footer::kRecordBatches, &batch_blocks),
                    Slot::Reference(fb::footer::kCustomMetadata, &pairs)});
  AddBlocks(builder, dictionary_blocks, dictionaries);
  AddBlocks(builder, batch_blocks, blocks);
  AddKeyValues(
      builder, pairs,
      {{kVersionKey, kVersion}, {kRowsKey, rows}, {kCompressedKey, compressed ? "1" : "0"}});
  builder.AddForeignTable(schema, schema_message.substr(kPrefixBytes),
                          ParseMessage(schema_message, MessageKind::kSchema).header.position());

  std::string footer = builder.bytes();
  footer.resize(RoundUp(static_cast<int64_t>(footer.size() + kSealBytes), 8) - kSealBytes);
  footer += Join(BytesOf(Crc32c(ShardStart(schema_message))), kSealWord);
  footer += BytesOf(Crc32c(footer));
  return Join(kEndOfStream, footer, BytesOf(static_cast<int32_t>(footer.size())), kArrowMagic);
}

}  // namespace tf_arrow
