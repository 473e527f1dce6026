// The framing of an IPC message: a length prefix, a Message flatbuffer, then a body.

#ifndef TF_ARROW_OPS_NATIVE_IPC_MESSAGE_H_
#define TF_ARROW_OPS_NATIVE_IPC_MESSAGE_H_

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "tf_arrow_ops/native/ipc/fields.h"

namespace tf_arrow {

constexpr int16_t kMetadataVersion5 = 4;
constexpr std::string_view kEndOfStream("\xff\xff\xff\xff\0\0\0\0", 8);

enum class MessageKind : uint8_t { kSchema = 1, kDictionary = 2, kRecordBatch = 3, kTensor = 4 };

struct Message {
  MessageKind kind;
  bool all_have_validity;  // Unions and runs too, before version 5 of the format.
  Table header;            // Borrows from the parsed bytes.
  int64_t metadata_bytes;  // With prefix and padding: the body starts here.
  int64_t body_bytes;
  // Arrow 0.17 named a batch's codec here, and not in the batch. A CompressionType.
  std::optional<int8_t> early_codec;
};

// The size of the metadata, prefix included, of the message that `head` starts; 0 at the
// end-of-stream marker. Eight bytes of `head` are enough.
int64_t MetadataBytes(std::string_view head);

// `bytes` starts with a message and holds at least its metadata.
Message ParseMessage(std::string_view bytes);
// The same, for a message that must be of one kind.
Message ParseMessage(std::string_view bytes, MessageKind expected);

// The CompressionType of a batch or dictionary, if it is compressed.
std::optional<int8_t> CodecOf(const Message& message);

// Starts a Message in an empty builder, and returns the Link for its header table.
FlatBuilder::Link BeginMessage(FlatBuilder& builder, MessageKind kind, int64_t body_bytes);
// A `custom_metadata` vector.
void AddKeyValues(FlatBuilder& builder, FlatBuilder::Link from,
                  std::initializer_list<std::pair<std::string_view, std::string_view>> pairs);
// Adds the prefix, and pads so that the body of a message put at `position` is 64-byte-aligned.
std::string FrameMessage(const FlatBuilder& builder, int64_t position = 0);

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_IPC_MESSAGE_H_
