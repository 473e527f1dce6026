#include "tf_arrow_ops/native/ipc/schema.h"

#include "gtest/gtest.h"
#include "tf_arrow_ops/native/ipc/fields.h"

namespace tf_arrow {
namespace {

using Slot = FlatBuilder::Slot;
constexpr uint8_t kStructType = 13;

// Nested structs in which both members of each are one and the same table.
std::string SharedTree(int depth) {
  FlatBuilder builder;
  FlatBuilder::Link members = 0;
  builder.AddTable(FlatBuilder::kRoot, {Slot::Reference(fb::schema::kFields, &members)});
  std::vector<FlatBuilder::Link> pairs;
  for (int level = 0; level < depth; ++level) {
    pairs.push_back(builder.AddTables(members, 2));
    builder.AddTable(pairs.back(), {Slot::Value(fb::field::kTypeType, kStructType),
                                    Slot::Reference(fb::field::kChildren, &members)});
  }
  builder.AddTables(members, 0);
  std::string bytes = builder.bytes();
  for (const FlatBuilder::Link pair : pairs) {
    const uint32_t same_target = Load<uint32_t>(&bytes[pair]) - 4;
    std::memcpy(&bytes[pair + 4], &same_target, 4);
  }
  return bytes;
}

Status Parse(std::string_view bytes) {
  return Caught([&] { ParseSchema(Table::Root(bytes)); });
}

TEST(Schema, SharedTablesCannotMakeAHugeTree) {
  EXPECT_EQ(Parse(SharedTree(2)).code(), Code::kOk);
  EXPECT_NE(Parse(SharedTree(30)).message().find("refers to itself"), std::string::npos);
}

TEST(Schema, EveryTruncationIsDataLoss) {
  const std::string whole = SharedTree(2);
  for (size_t size = 0; size < whole.size(); ++size) {
    EXPECT_EQ(Parse(whole.substr(0, size)).code(), Code::kDataLoss) << size;
  }
}

TEST(Schema, ANameCannotPassForTwoMembers) {
  const auto member = [](const char* name) {
    Field field;
    field.name = name;
    field.layout = Layout::kBool;
    return field;
  };
  Field one;
  one.layout = Layout::kStruct;
  Field two = one;
  one.children = {member("a': bool, 'b")};
  two.children = {member("a"), member("b")};
  EXPECT_NE(TensorSignature(one), TensorSignature(two));
}

}  // namespace
}  // namespace tf_arrow
