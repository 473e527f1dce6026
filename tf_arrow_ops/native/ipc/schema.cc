#include "tf_arrow_ops/native/ipc/schema.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "tf_arrow_ops/native/base/limits.h"
#include "tf_arrow_ops/native/ipc/message.h"

namespace tf_arrow {
namespace {

// The members of the Type union in Arrow's Schema.fbs, in order.
enum class TypeId : uint8_t {
  kNull = 1,
  kInt,
  kFloat,
  kBinary,
  kUtf8,
  kBool,
  kDecimal,
  kDate,
  kTime,
  kTimestamp,
  kInterval,
  kList,
  kStruct,
  kUnion,
  kFixedBinary,
  kFixedList,
  kMap,
  kDuration,
  kLargeBinary,
  kLargeUtf8,
  kLargeList,
  kRunEnds,
  kBinaryView,
  kUtf8View,
  kListView,
  kLargeListView,
};

Field Make(Layout layout, int64_t width = 0) {
  if (width < 0) Corrupt("a type has a size of ", width);
  Field field;
  field.layout = layout;
  field.width = width;
  return field;
}

int64_t BytesOfBits(int32_t bits, int32_t least, int32_t most) {
  if (bits < least || bits > most || (bits & (bits - 1)) != 0) {
    Corrupt("a type has a width of ", bits, " bits");
  }
  return bits / 8;
}

int64_t Choice(int16_t value, int64_t count) {
  if (value < 0 || value >= count) Corrupt("a type has the unknown unit or mode ", value);
  return value;
}

Field Temporal(std::string unit, int64_t width) {
  Field field = Make(Layout::kNumber, width);
  field.unit = std::move(unit);
  return field;
}

Field Timed(std::string_view name, int16_t unit, int64_t width) {
  static constexpr std::string_view kUnits[] = {"s", "ms", "us", "ns"};
  return Temporal(Join(name, "[", kUnits[Choice(unit, 4)], "]"), width);
}

Field Integer(const Table& type) {
  Field field = Make(Layout::kNumber, BytesOfBits(type[fb::type::kIntBitWidth], 8, 64));
  field.number = type[fb::type::kIntIsSigned] != 0 ? NumberKind::kSigned : NumberKind::kUnsigned;
  return field;
}

// The integers of `"key": [...]` in an extension's metadata; none if it is absent or null.
std::vector<int64_t> JsonIntegers(std::string_view json, std::string_view key) {
  constexpr std::string_view kFiller = " \t\r\n:,";
  const std::string quoted = Join("\"", key, "\"");
  std::vector<int64_t> numbers;
  size_t at = json.find(quoted);
  if (at != std::string_view::npos) at = json.find_first_not_of(kFiller, at + quoted.size());
  if (at == std::string_view::npos || json[at] != '[') return numbers;
  for (++at; (at = json.find_first_not_of(kFiller, at)) != std::string_view::npos;) {
    if (json[at] == ']') return numbers;
    int64_t number = 0;
    const auto [end, error] = std::from_chars(&json[at], json.data() + json.size(), number);
    if (error != std::errc() || number < 0 || numbers.size() == kMaxDepth) break;
    numbers.push_back(number);
    at = end - json.data();
  }
  Corrupt("a tensor column's ", quoted, " is not a list of at most ", kMaxDepth, " sizes");
}

bool IsSignedInteger(const Field& field) {
  return field.layout == Layout::kNumber && field.number == NumberKind::kSigned &&
         field.unit.empty();
}

void ApplyTensorExtension(std::string_view name, std::string_view json, Field& field) {
  int64_t rank = 0;
  if (name == "arrow.fixed_shape_tensor") {
    field.tensor_shape = JsonIntegers(json, "shape");
    rank = static_cast<int64_t>(field.tensor_shape.size());
    int64_t count = 1;
    for (const int64_t size : field.tensor_shape) count = Multiply(count, size);
    if (field.layout != Layout::kFixedList || field.width != count) {
      Corrupt("the shape of tensor column ", Quoted(field.name), " does not fit its storage");
    }
  } else if (name == "arrow.variable_shape_tensor") {
    const Schema& parts = field.children;
    if (field.layout != Layout::kStruct || parts.size() != 2 || parts[0].layout != Layout::kList ||
        parts[1].layout != Layout::kFixedList || parts[1].width > kMaxDepth ||
        !IsSignedInteger(parts[1].children[0]) || parts[1].children[0].width != 4) {
      Corrupt("tensor column ", Quoted(field.name), " is not stored as data and an int32 shape");
    }
    field.is_variable_shape_tensor = true;
    rank = parts[1].width;
  } else {
    return;
  }
  std::vector<int64_t> order = JsonIntegers(json, "permutation");
  const auto count = static_cast<int64_t>(order.size());
  for (int64_t axis = 0; count > 0 && axis < std::max(rank, count); ++axis) {
    if (count != rank || std::count(order.begin(), order.end(), axis) != 1) {
      Corrupt("the permutation of tensor column ", Quoted(field.name), " does not fit its rank");
    }
  }
  if (!std::is_sorted(order.begin(), order.end())) field.tensor_permutation = std::move(order);
}

bool HasRightChildren(const Field& field) {
  const Schema& children = field.children;
  switch (field.layout) {
    case Layout::kStruct:
    case Layout::kSparseUnion:
    case Layout::kDenseUnion:
      return true;
    case Layout::kList:
    case Layout::kListView:
    case Layout::kFixedList:
      return children.size() == 1 && (!field.is_map || (children[0].layout == Layout::kStruct &&
                                                        children[0].children.size() == 2));
    case Layout::kRunEnds:
      return children.size() == 2 && IsSignedInteger(children[0]);
    default:
      return children.empty();
  }
}

class FieldParser {
 public:
  // Tables and strings can be shared, so a small buffer can describe a huge tree. An honest
  // one describes little more than its own size.
  explicit FieldParser(int64_t buffer_bytes) : budget_(4 * buffer_bytes) {}

  Schema ParseAll(const Vector& tables, int depth) {
    if (depth > kMaxDepth && tables.size() > 0) {
      Fail(Code::kResourceExhausted, "a column is nested deeper than the limit of ", kMaxDepth);
    }
    Schema fields;
    for (int64_t i = 0; i < tables.size(); ++i) fields.push_back(Parse(tables.TableAt(i), depth));
    return fields;
  }

 private:
  std::string_view Spend(std::string_view text) {
    budget_ -= 16 + static_cast<int64_t>(text.size());
    if (budget_ < 0) Corrupt("corrupt metadata: the schema refers to itself over and over");
    return text;
  }

  std::string_view Metadata(const Table& table, std::string_view key) {
    const Vector pairs = table[fb::field::kCustomMetadata];
    for (int64_t i = 0; i < pairs.size(); ++i) {
      Spend({});
      if (pairs.TableAt(i)[fb::key_value::kKey] == key)
        return Spend(pairs.TableAt(i)[fb::key_value::kValue]);
    }
    return {};
  }

  Field Parse(const Table& table, int depth) {
    Field field = ParseType(table[fb::field::kTypeType], table[fb::field::kType]);
    field.name = Spend(table[fb::field::kName]);
    field.children = ParseAll(table[fb::field::kChildren], depth + 1);
    if (!HasRightChildren(field)) Corrupt("field ", Quoted(field.name), " has the wrong children");
    if (field.is_map) {  // Writers name these as they please.
      field.children[0].children[0].name = "keys";
      field.children[0].children[1].name = "values";
    }
    const std::string_view extension = Metadata(table, "ARROW:extension:name");
    if (extension == "tf_ingest.bfloat16") field.unit = "bfloat16";
    ApplyTensorExtension(extension, Metadata(table, "ARROW:extension:metadata"), field);

    const Table encoding = table[fb::field::kDictionary];
    if (!encoding.present()) return field;
    const Table index_type = encoding[fb::dictionary_encoding::kIndexType];
    Field indices = index_type.present() ? Integer(index_type) : Make(Layout::kNumber, 4);
    indices.layout = Layout::kDictionary;
    indices.name = field.name;
    indices.dictionary_id = encoding[fb::dictionary_encoding::kId];
    indices.children.push_back(std::move(field));
    return indices;
  }

  int64_t budget_;
};

std::string Listed(std::string_view label, const std::vector<int64_t>& numbers) {
  std::string text;
  for (const int64_t number : numbers) text += Join(text.empty() ? "" : ",", number);
  return text.empty() ? text : Join(" ", label, "=[", text, "]");
}

}  // namespace

std::string Quoted(std::string_view name) {
  std::string text = "'";
  for (const unsigned char letter : name) {
    if (letter >= ' ' && letter <= '~' && letter != '\'' && letter != '\\') {
      text += static_cast<char>(letter);
    } else {
      text += {'\\', 'x', "0123456789abcdef"[letter >> 4], "0123456789abcdef"[letter & 15]};
    }
  }
  return text + "'";
}

Field ParseType(uint8_t type_id, const Table& type) {
  switch (static_cast<TypeId>(type_id)) {
    case TypeId::kNull:
      return Make(Layout::kNull);
    case TypeId::kBool:
      return Make(Layout::kBool);
    case TypeId::kInt:
      return Integer(type);
    case TypeId::kFloat: {
      Field field = Make(Layout::kNumber, int64_t{2} << Choice(type[fb::type::kFloatPrecision], 3));
      field.number = NumberKind::kFloat;
      return field;
    }
    case TypeId::kDecimal: {
      Field field = Make(Layout::kDecimal, BytesOfBits(type[fb::type::kDecimalBitWidth], 32, 256));
      field.scale = type[fb::type::kDecimalScale];
      return field;
    }
    case TypeId::kDate:
      return Choice(type[fb::type::kDateUnit], 2) == 0 ? Temporal("date32", 4)
                                                       : Temporal("date64", 8);
    case TypeId::kTime:
      return Timed("time", type[fb::type::kTimeUnit],
                   BytesOfBits(type[fb::type::kTimeBitWidth], 32, 64));
    case TypeId::kTimestamp:
      return Timed("timestamp", type[fb::type::kTimestampUnit], 8);
    case TypeId::kDuration:
      return Timed("duration", type[fb::type::kDurationUnit], 8);
    case TypeId::kInterval:
      return Temporal("interval", int64_t{4} << Choice(type[fb::type::kIntervalUnit], 3));
    case TypeId::kBinary:
    case TypeId::kUtf8:
      return Make(Layout::kBytes, 4);
    case TypeId::kLargeBinary:
    case TypeId::kLargeUtf8:
      return Make(Layout::kBytes, 8);
    case TypeId::kBinaryView:
    case TypeId::kUtf8View:
      return Make(Layout::kBytesView, 16);
    case TypeId::kFixedBinary:
      return Make(Layout::kFixedBytes, type[fb::type::kFixedBinaryByteWidth]);
    case TypeId::kList:
      return Make(Layout::kList, 4);
    case TypeId::kLargeList:
      return Make(Layout::kList, 8);
    case TypeId::kMap: {
      Field field = Make(Layout::kList, 4);
      field.is_map = true;
      return field;
    }
    case TypeId::kListView:
      return Make(Layout::kListView, 4);
    case TypeId::kLargeListView:
      return Make(Layout::kListView, 8);
    case TypeId::kFixedList:
      return Make(Layout::kFixedList, type[fb::type::kFixedListSize]);
    case TypeId::kStruct:
      return Make(Layout::kStruct);
    case TypeId::kUnion:
      return Make(Choice(type[fb::type::kUnionMode], 2) == 0 ? Layout::kSparseUnion
                                                             : Layout::kDenseUnion);
    case TypeId::kRunEnds:
      return Make(Layout::kRunEnds);
  }
  Corrupt("unknown Arrow type ", type_id);
}

Schema ParseSchema(const Table& schema) {
  if (!schema.present()) Corrupt("corrupt metadata: there is no schema");
  if (schema[fb::schema::kEndianness] != 0)
    Fail(Code::kUnimplemented, "big-endian data is not read");
  return FieldParser(schema.buffer_size()).ParseAll(schema[fb::schema::kFields], 1);
}

Schema ParseSchemaMessage(std::string_view message) {
  return ParseSchema(ParseMessage(message, MessageKind::kSchema).header);
}

const Field& ValueField(const Field& field) {
  const bool encoded = field.layout == Layout::kDictionary || field.layout == Layout::kRunEnds;
  return encoded ? ValueField(field.children.back()) : field;
}

std::string NumberName(NumberKind number, int64_t width) {
  static constexpr std::string_view kNames[] = {"int", "uint", "float"};
  return Join(kNames[static_cast<int>(number)], 8 * width);
}

std::string TensorSignature(const Field& field) {
  const Field& value = ValueField(field);
  const std::string tensor =
      Listed("shape", value.tensor_shape) + Listed("permutation", value.tensor_permutation);
  switch (value.layout) {
    case Layout::kBool:
      return "bool";
    case Layout::kNumber:
      return Join(NumberName(value.number, value.width), value.unit.empty() ? "" : " ", value.unit);
    case Layout::kDecimal:
      return "decimal";
    case Layout::kFixedBytes:
    case Layout::kBytes:
    case Layout::kBytesView:
      return "string";
    case Layout::kList:
    case Layout::kListView:
      return Join("list<", TensorSignature(value.children[0]), ">");
    case Layout::kFixedList:
      return Join("list<", TensorSignature(value.children[0]), ">[", value.width, "]", tensor);
    case Layout::kStruct: {
      std::string members;
      for (const Field& child : value.children) {
        members +=
            Join(members.empty() ? "" : ", ", Quoted(child.name), ": ", TensorSignature(child));
      }
      return Join(value.is_variable_shape_tensor ? "tensor<" : "struct<", members, ">", tensor);
    }
    case Layout::kNull:
      return "null";
    default:
      return "union";
  }
}

std::string LayoutSignature(const Schema& schema) {
  std::string text;
  for (const Field& field : schema) {
    text +=
        Join(Quoted(field.name), static_cast<int>(field.layout), ",", field.width, ",",
             static_cast<int>(field.number), ",", field.scale, ",", field.dictionary_id, ",",
             field.unit, field.is_variable_shape_tensor ? "v" : "", Listed("s", field.tensor_shape),
             Listed("p", field.tensor_permutation), "(", LayoutSignature(field.children), ")");
  }
  return text;
}

}  // namespace tf_arrow
