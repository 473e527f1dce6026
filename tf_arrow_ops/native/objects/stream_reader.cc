#include <algorithm>

#include "tf_arrow_ops/native/base/limits.h"
#include "tf_arrow_ops/native/objects/stream.h"

namespace tf_arrow::objects {
namespace {

// Arrow's own limit, which bounds what pyarrow.serialize could write.
constexpr int kMaxSchemaDepth = 66;
constexpr int64_t kMaxUnionChildren = 128;

void RefuseCompression(const Table& batch) {
  if (batch[fb::record_batch::kCompression].present())
    Corrupt("expected an uncompressed record batch");
}

// Pairs a schema's fields with a batch's nodes and buffers. Each field uses up a node, so a schema
// whose tables refer to each other cannot grow past the size of the batch's metadata.
class BatchParser {
 public:
  BatchParser(const Message& batch, Bytes body)
      : nodes_(batch.header[fb::record_batch::kNodes]),
        buffers_(batch.header[fb::record_batch::kBuffers]),
        all_have_validity_(batch.all_have_validity),
        body_(std::move(body)) {
    RefuseCompression(batch.header);
  }

  std::vector<Array> ParseAll(const Vector& fields, int depth) {
    if (depth > kMaxSchemaDepth) Corrupt("the schema is nested deeper than ", kMaxSchemaDepth);
    std::vector<Array> arrays;
    arrays.reserve(std::min(fields.size(), int64_t{4}));
    for (int64_t i = 0; i < fields.size(); ++i) arrays.push_back(Parse(fields.TableAt(i), depth));
    return arrays;
  }

 private:
  std::string_view NextBuffer(int64_t least) {
    const auto offset = buffers_.At<fb::Buffer>(next_buffer_).offset;
    const auto size = buffers_.At<fb::Buffer>(next_buffer_++).length;
    if (size < least) Corrupt("expected a buffer of ", least, " bytes, found ", size);
    return body_.Slice(offset, size).view();
  }

  Array Parse(const Table& field, int depth) {
    const Field type = ParseType(field[fb::field::kTypeType], field[fb::field::kType]);
    Array array;
    array.name = field[fb::field::kName];
    array.layout = type.layout;
    array.width = type.width;
    array.number = type.number;
    array.length = nodes_.At<fb::FieldNode>(next_node_).length;
    const bool has_nulls = nodes_.At<fb::FieldNode>(next_node_++).null_count != 0;
    if (array.length < 0 || array.length > kMaxBatchRows)
      Corrupt("an absurd length, ", array.length);

    const bool is_union = array.layout == Layout::kDenseUnion;
    if (array.layout != Layout::kNull && (!is_union || all_have_validity_)) {
      const std::string_view validity = NextBuffer(has_nulls ? (array.length + 7) / 8 : 0);
      if (has_nulls) array.validity = validity;
    }
    TakeBuffers(array);
    array.children = ParseAll(field[fb::field::kChildren], depth + 1);
    if (is_union) TakeTypeCodes(field[fb::field::kType][fb::type::kUnionTypeIds], array);
    if (array.layout == Layout::kList && array.children.size() != 1) Corrupt("a list lacks items");
    for (const Array& child : array.children) {
      if (array.layout == Layout::kStruct && child.length < array.length) {
        Corrupt("a struct is longer than its fields");
      }
    }
    return array;
  }

  void TakeBuffers(Array& array) {
    const int64_t length = array.length;
    switch (array.layout) {
      case Layout::kNull:
      case Layout::kStruct:
        return;
      case Layout::kBool:
        array.values = NextBuffer((length + 7) / 8);
        return;
      case Layout::kNumber:
        array.values = NextBuffer(length * array.width);
        return;
      case Layout::kBytes:
      case Layout::kList:
        array.offsets = NextBuffer(length == 0 ? 0 : (length + 1) * array.width);
        if (array.layout == Layout::kBytes) array.values = NextBuffer(0);
        return;
      case Layout::kDenseUnion:
        array.values = NextBuffer(length);
        array.offsets = NextBuffer(4 * length);
        return;
      default:
        Corrupt("the schema has a type that objects do not use");
    }
  }

  static void TakeTypeCodes(const Vector& codes, Array& array) {
    const auto count = static_cast<int64_t>(array.children.size());
    if (count > kMaxUnionChildren) Corrupt("a union has ", count, " children");
    for (int32_t i = 0; i < count; ++i) {
      array.type_codes.push_back(codes.size() == 0 ? i : codes.At<int32_t>(i));
    }
  }

  Vector nodes_;
  Vector buffers_;
  bool all_have_validity_;
  Bytes body_;
  int64_t next_node_ = 0;
  int64_t next_buffer_ = 0;
};

}  // namespace

Bytes Source::Read(int64_t offset, int64_t length) const {
  Bytes range = bytes.Slice(offset, length);
  if (fetch) fetch(offset, length);
  return range;
}

Bytes Source::ReadMessage(int64_t offset) const {
  const int64_t metadata_bytes = MetadataBytes(Read(offset, 8).view());
  const Message message = ParseMessage(Read(offset, std::max<int64_t>(metadata_bytes, 8)).view());
  return Read(offset, message.metadata_bytes + message.body_bytes);
}

TensorMessage Source::ReadTensor(int64_t offset) const {
  // Finding the message's end means parsing it twice, which only a fetch makes necessary.
  return ParseTensorMessage(fetch ? ReadMessage(offset)
                                  : bytes.Slice(offset, std::max<int64_t>(bytes.size - offset, 8)));
}

std::string_view SchemaMetadata(const Source& source, int64_t offset, std::string_view key) {
  const Message schema = ParseMessage(source.ReadMessage(offset).view(), MessageKind::kSchema);
  const Vector pairs = schema.header[fb::schema::kCustomMetadata];
  for (int64_t i = 0; i < pairs.size(); ++i) {
    if (pairs.TableAt(i)[fb::key_value::kKey] == key)
      return pairs.TableAt(i)[fb::key_value::kValue];
  }
  return {};
}

Stream ReadStream(const Source& source, int64_t offset) {
  const Bytes schema_bytes = source.ReadMessage(offset);
  const Table schema = ParseMessage(schema_bytes.view(), MessageKind::kSchema).header;
  if (schema[fb::schema::kEndianness] != 0) Corrupt("big-endian objects are not read");
  offset += schema_bytes.size;

  const Bytes batch_bytes = source.ReadMessage(offset);
  const Message batch = ParseMessage(batch_bytes.view(), MessageKind::kRecordBatch);
  BatchParser parser(batch, batch_bytes.Slice(batch.metadata_bytes, batch.body_bytes));
  offset += batch_bytes.size;

  // Before Arrow 0.15 the marker was only its last four bytes.
  if (Load<int32_t>(source.Read(offset, 4).data) == -1) offset += 4;
  if (Load<int32_t>(source.Read(offset, 4).data) != 0) Corrupt("expected the end of the stream");
  return {parser.ParseAll(schema[fb::schema::kFields], 1), offset + 4};
}

void CheckUncompressed(const Bytes& stream) {
  Bytes rest = stream;
  while (MetadataBytes(rest.view()) != 0) {
    const Message message = ParseMessage(rest.view());
    // Version 4 asks for compression elsewhere, and is not what we write.
    if (message.all_have_validity) Corrupt("expected Arrow metadata of version 5");
    if (message.kind == MessageKind::kRecordBatch) RefuseCompression(message.header);
    if (message.kind == MessageKind::kDictionary)
      RefuseCompression(message.header[fb::dictionary_batch::kData]);
    const int64_t size = rest.Slice(0, message.metadata_bytes + message.body_bytes).size;
    rest = rest.Slice(size, rest.size - size);
  }
}

}  // namespace tf_arrow::objects
