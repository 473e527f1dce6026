#include "tf_arrow_ops/native/objects/stream.h"

namespace tf_arrow::objects {
namespace {

using Link = FlatBuilder::Link;
using Slot = FlatBuilder::Slot;

// The member of the Type union in Arrow's Schema.fbs.
uint8_t TypeId(const Array& array) {
  switch (array.layout) {
    case Layout::kNull:
      return 1;
    case Layout::kNumber:
      return array.number == NumberKind::kFloat ? 3 : 2;
    case Layout::kBool:
      return 6;
    case Layout::kList:
      return 12;
    case Layout::kStruct:
      return 13;
    case Layout::kDenseUnion:
      return 14;
    default:
      return array.is_text ? 20 : 19;  // With 64-bit offsets.
  }
}

void AddType(FlatBuilder& builder, Link from, const Array& array) {
  if (array.layout == Layout::kDenseUnion) {
    Link codes = 0;
    builder.AddTable(from, {Slot::Value(fb::type::kUnionMode, 1),
                            Slot::Reference(fb::type::kUnionTypeIds, &codes)});
    builder.AddVector(codes, array.type_codes.data(), static_cast<int64_t>(array.type_codes.size()),
                      4);
  } else if (array.layout != Layout::kNumber) {
    builder.AddTable(from, {});
  } else if (array.number == NumberKind::kFloat) {
    builder.AddTable(
        from, {Slot::Value(fb::type::kFloatPrecision, static_cast<int16_t>(array.width / 4))});
  } else {
    builder.AddTable(from,
                     {Slot::Value(fb::type::kIntBitWidth, static_cast<int32_t>(8 * array.width)),
                      Slot::Value(fb::type::kIntIsSigned, 1)});
  }
}

void AddFields(FlatBuilder& builder, Link from, const std::vector<Array>& arrays) {
  Link next = builder.AddTables(from, static_cast<int64_t>(arrays.size()));
  for (const Array& array : arrays) {
    Link name = 0;
    Link type = 0;
    Link children = 0;
    builder.AddTable(
        next,
        {Slot::Reference(fb::field::kName, &name), Slot::Value(fb::field::kNullable, 1),
         Slot::Value(fb::field::kTypeType, TypeId(array)), Slot::Reference(fb::field::kType, &type),
         Slot::Reference(fb::field::kChildren, &children)});
    builder.AddString(name, array.name);
    AddType(builder, type, array);
    AddFields(builder, children, array.children);
    next += 4;
  }
}

std::string SchemaMessage(const std::vector<Array>& columns, std::string_view key,
                          std::string_view value) {
  FlatBuilder builder;
  Link fields = 0;
  Link pairs = 0;
  builder.AddTable(BeginMessage(builder, MessageKind::kSchema, 0),
                   {Slot::Reference(fb::schema::kFields, &fields),
                    Slot::Reference(fb::schema::kCustomMetadata, &pairs)});
  AddKeyValues(builder, pairs, {{key, value}});
  AddFields(builder, fields, columns);
  return FrameMessage(builder);
}

struct Body {
  std::vector<int64_t> nodes;    // Pairs of length and null count.
  std::vector<int64_t> extents;  // Pairs of offset and size.
  std::vector<std::string_view> buffers;
  int64_t size = 0;

  void AddBuffer(std::string_view buffer) {
    const auto bytes = static_cast<int64_t>(buffer.size());
    extents.insert(extents.end(), {size, bytes});
    buffers.push_back(buffer);
    size += RoundUp(bytes, 8);
  }

  void Add(const Array& array) {
    const Layout layout = array.layout;
    nodes.insert(nodes.end(), {array.length, layout == Layout::kNull ? array.length : 0});
    if (layout == Layout::kDenseUnion) {
      AddBuffer(array.values);
      AddBuffer(array.offsets);
    } else if (layout != Layout::kNull) {
      AddBuffer({});
      if (layout == Layout::kList || layout == Layout::kBytes) AddBuffer(array.offsets);
      if (layout != Layout::kList && layout != Layout::kStruct) AddBuffer(array.values);
    }
    for (const Array& child : array.children) Add(child);
  }
};

}  // namespace

StreamLayout LayOutStream(const std::vector<Array>& columns, std::string_view metadata_key,
                          std::string_view metadata_value) {
  Body body;
  for (const Array& column : columns) body.Add(column);

  FlatBuilder builder;
  Link nodes = 0;
  Link buffers = 0;
  builder.AddTable(BeginMessage(builder, MessageKind::kRecordBatch, body.size),
                   {Slot::Value(fb::record_batch::kLength, columns[0].length),
                    Slot::Reference(fb::record_batch::kNodes, &nodes),
                    Slot::Reference(fb::record_batch::kBuffers, &buffers)});
  builder.AddVector(nodes, body.nodes.data(), static_cast<int64_t>(body.nodes.size() / 2), 16);
  builder.AddVector(buffers, body.extents.data(), static_cast<int64_t>(body.buffers.size()), 16);
  return {SchemaMessage(columns, metadata_key, metadata_value) + FrameMessage(builder),
          std::move(body.buffers)};
}

}  // namespace tf_arrow::objects
