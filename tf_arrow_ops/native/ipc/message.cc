#include "tf_arrow_ops/native/ipc/message.h"

#include "tf_arrow_ops/native/base/limits.h"

namespace tf_arrow {
namespace {

constexpr int32_t kContinuation = -1;
constexpr int16_t kVersion4 = 3;

// Writers before Arrow 0.15 left out the continuation marker.
int64_t PrefixBytes(const Bytes& head) {
  return Load<int32_t>(head.Slice(0, 4).data) == kContinuation ? 8 : 4;
}

std::string_view KindName(MessageKind kind) {
  switch (kind) {
    case MessageKind::kSchema:
      return "a schema";
    case MessageKind::kDictionary:
      return "a dictionary";
    case MessageKind::kRecordBatch:
      return "a record batch";
    case MessageKind::kTensor:
      return "a tensor";
  }
  return "another kind of message";
}

std::optional<int8_t> EarlyCodec(const Vector& custom_metadata) {
  for (int64_t i = 0; i < custom_metadata.size(); ++i) {
    const Table pair = custom_metadata.TableAt(i);
    if (pair[fb::key_value::kKey] != "ARROW:experimental_compression") continue;
    const std::string_view name = pair[fb::key_value::kValue];
    if (name == "LZ4" || name == "lz4") return 0;
    if (name == "ZSTD" || name == "zstd") return 1;
    Fail(Code::kUnimplemented, "a batch of Arrow 0.17 is compressed with neither LZ4 nor Zstd");
  }
  return std::nullopt;
}

}  // namespace

int64_t MetadataBytes(std::string_view head) {
  const Bytes bytes = Bytes::Borrow(head);
  const int64_t prefix = PrefixBytes(bytes);
  const int64_t length = Load<int32_t>(bytes.Slice(prefix - 4, 4).data);
  if (length < 0 || length > kMaxMetadataBytes) {
    Corrupt("not an Arrow message: it claims ", length, " bytes of metadata; the limit is ",
            kMaxMetadataBytes);
  }
  return length == 0 ? 0 : prefix + length;
}

Message ParseMessage(std::string_view bytes) {
  const int64_t metadata_bytes = MetadataBytes(bytes);
  if (metadata_bytes == 0) Corrupt("expected an Arrow message, found the end of a stream");
  const Bytes metadata = Bytes::Borrow(bytes).Slice(0, metadata_bytes);
  const Table root = Table::Root(metadata.view().substr(PrefixBytes(metadata)));
  const auto version = root[fb::message::kVersion];
  if (version != kVersion4 && version != kMetadataVersion5) {
    Corrupt("expected Arrow metadata of version 4 or 5, found ", version + 1);
  }
  const Message message{
      static_cast<MessageKind>(root[fb::message::kHeaderType]),
      version == kVersion4,
      root[fb::message::kHeader],
      metadata_bytes,
      root[fb::message::kBodyLength],
      version == kVersion4 ? EarlyCodec(root[fb::message::kCustomMetadata]) : std::nullopt};
  if (!message.header.present()) Corrupt("corrupt metadata: a message has no header");
  if (message.body_bytes < 0 || message.body_bytes > kMaxLength) {
    Corrupt("a message's body of ", message.body_bytes, " bytes is absurd");
  }
  return message;
}

Message ParseMessage(std::string_view bytes, MessageKind expected) {
  const Message message = ParseMessage(bytes);
  if (message.kind != expected) {
    Corrupt("expected ", KindName(expected), ", found ", KindName(message.kind));
  }
  return message;
}

std::optional<int8_t> CodecOf(const Message& message) {
  const bool is_dictionary = message.kind == MessageKind::kDictionary;
  const Table batch = is_dictionary ? message.header[fb::dictionary_batch::kData] : message.header;
  const Table compression = batch[fb::record_batch::kCompression];
  return compression.present() ? compression[fb::body_compression::kCodec] : message.early_codec;
}

FlatBuilder::Link BeginMessage(FlatBuilder& builder, MessageKind kind, int64_t body_bytes) {
  using Slot = FlatBuilder::Slot;
  FlatBuilder::Link header = 0;
  builder.AddTable(FlatBuilder::kRoot,
                   {Slot::Value(fb::message::kVersion, kMetadataVersion5),
                    Slot::Value(fb::message::kHeaderType, static_cast<uint8_t>(kind)),
                    Slot::Reference(fb::message::kHeader, &header),
                    Slot::Value(fb::message::kBodyLength, body_bytes)});
  return header;
}

void AddKeyValues(FlatBuilder& builder, FlatBuilder::Link from,
                  std::initializer_list<std::pair<std::string_view, std::string_view>> pairs) {
  using Slot = FlatBuilder::Slot;
  FlatBuilder::Link next = builder.AddTables(from, static_cast<int64_t>(pairs.size()));
  for (const auto& [key, value] : pairs) {
    FlatBuilder::Link key_link = 0;
    FlatBuilder::Link value_link = 0;
    builder.AddTable(next, {Slot::Reference(fb::key_value::kKey, &key_link),
                            Slot::Reference(fb::key_value::kValue, &value_link)});
    builder.AddString(key_link, key);
    builder.AddString(value_link, value);
    next += 4;
  }
}

std::string FrameMessage(const FlatBuilder& builder, int64_t position) {
  const auto unpadded = static_cast<int64_t>(builder.bytes().size());
  const int64_t total = RoundUp(position + 8 + unpadded, kAlignment) - position;
  const int32_t prefix[] = {kContinuation, static_cast<int32_t>(total - 8)};
  std::string framed(reinterpret_cast<const char*>(prefix), sizeof(prefix));
  framed += builder.bytes();
  framed.resize(total);
  return framed;
}

}  // namespace tf_arrow
