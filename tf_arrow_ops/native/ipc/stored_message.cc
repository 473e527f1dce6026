#include "tf_arrow_ops/native/ipc/stored_message.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace tf_arrow {
namespace {

// The bits [first, first + count) that lie in the word of `first`.
uint64_t BitsInWord(int64_t first, int64_t count) {
  return (count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1) << first % 64;
}

}  // namespace

StoredMessage::StoredMessage(Bytes head, const Block& block, MessageKind kind, Seal seal)
    : head_(std::move(head)), block_(block) {
  const std::string_view metadata = head_.Slice(0, block.metadata_bytes).view();
  if (seal) {
    const int64_t table_bytes = (CountChecksumBlocks(block.body_bytes) + 1) * kChecksumBytes;
    if (table_bytes > block.metadata_bytes || !EndsWithItsChecksum(metadata, *seal)) {
      Corrupt("damaged or replaced: the metadata at offset ", block.offset,
              " does not match its checksum");
    }
    checksums_ = metadata.data() + metadata.size() - table_bytes;
  }
  message_ = ParseMessage(metadata, kind);
  if (message_.body_bytes != block.body_bytes || message_.metadata_bytes != block.metadata_bytes) {
    Corrupt("the batch at offset ", block.offset, " is not the size that the index says");
  }
}

StoredMessage::StoredMessage(Bytes head, const StoredBatch& stored, Seal seal)
    : StoredMessage(std::move(head), stored.block, MessageKind::kRecordBatch, seal) {
  if (const int64_t rows = batch()[fb::record_batch::kLength]; rows != stored.rows) {
    Corrupt("the batch at offset ", block_.offset, " has ", rows, " rows, but the index says ",
            stored.rows);
  }
}

void StoredMessage::RememberChecks() {
  if (checksums_ == nullptr) return;
  checked_ = std::vector<std::atomic<uint64_t>>(CountChecksumBlocks(block_.body_bytes) / 64 + 1);
}

Table StoredMessage::batch() const {
  return message_.kind == MessageKind::kDictionary ? message_.header[fb::dictionary_batch::kData]
                                                   : message_.header;
}

Range StoredMessage::WholeBlocks(Range range) const {
  if (checksums_ == nullptr || range.length == 0) return range;
  const int64_t body = block_.metadata().end();
  const int64_t start = range.offset - (range.offset - body) % kChecksumBlockBytes;
  const int64_t end = std::min(RoundUp(range.end() - body, kChecksumBlockBytes), block_.body_bytes);
  return {start, body + end - start};
}

bool StoredMessage::WereChecked(int64_t first_block, int64_t blocks) const {
  if (checked_.empty()) return false;
  const int64_t end = first_block + blocks;
  for (int64_t at = first_block; at < end; at += 64 - at % 64) {
    const uint64_t bits = BitsInWord(at, end - at);
    if ((checked_[at / 64].load(std::memory_order_relaxed) & bits) != bits) return false;
  }
  return true;
}

void StoredMessage::Check(int64_t first_block, std::string_view bytes) const {
  for (int64_t at = first_block; !bytes.empty(); at += 64 - at % 64) {
    const std::string_view some = bytes.substr(0, (64 - at % 64) * kChecksumBlockBytes);
    bytes.remove_prefix(some.size());
    const int64_t blocks = CountChecksumBlocks(static_cast<int64_t>(some.size()));
    if (WereChecked(at, blocks)) continue;
    char found[64 * kChecksumBytes];
    Crc32cOfBlocks(some, found);
    for (int64_t i = 0; i < blocks; ++i) {
      if (Load<uint32_t>(found, i) == Load<uint32_t>(checksums_, at + i)) continue;
      Corrupt("damaged: the block at offset ",
              block_.metadata().end() + (at + i) * kChecksumBlockBytes,
              " does not match its checksum");
    }
    if (!checked_.empty()) checked_[at / 64] |= BitsInWord(at, blocks);
  }
}

std::vector<Bytes> StoredMessage::Read(const ByteSource& source,
                                       const std::vector<Range>& ranges) const {
  const auto is_in_head = [&](Range range) { return range.end() <= block_.offset + head_.size; };
  std::vector<Range> wanted;
  wanted.reserve(ranges.size());
  for (const Range& range : ranges) {
    wanted.push_back(is_in_head(WholeBlocks(range)) ? Range() : WholeBlocks(range));
  }
  std::vector<Bytes> results = source.ReadAll(wanted);
  for (size_t i = 0; i < ranges.size(); ++i) {
    if (ranges[i].length == 0) continue;
    const Range whole = WholeBlocks(ranges[i]);
    if (is_in_head(whole)) results[i] = head_.Slice(whole.offset - block_.offset, whole.length);
    if (checksums_ == nullptr) continue;
    Check((whole.offset - block_.metadata().end()) / kChecksumBlockBytes, results[i].view());
    results[i].data += ranges[i].offset - whole.offset;
    results[i].size = ranges[i].length;
  }
  return results;
}

Bytes StoredMessage::ReadBody(const ByteSource& source) const {
  return Read(source, {{block_.metadata().end(), block_.body_bytes}})[0];
}

}  // namespace tf_arrow
