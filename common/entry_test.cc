#include "common/entry.h"

#include <cerrno>
#include <string>

#include "gtest/gtest.h"

namespace tf_ingest {
namespace {

Value Sample() {
  return Value::Record({{"items", Value::List{Value(), -7, 0.5, "text", Value::Bytes({"\0", 1})}},
                        {"empty", Value::Record({})}});
}

Status Decoding(const std::string& bytes) {
  return Caught([&] { Value::Decode(bytes); });
}

TEST(Value, ComesBackEqual) { EXPECT_TRUE(Value::Decode(Sample().Encode()) == Sample()); }

TEST(Value, RefusesBytesThatAreNotExactlyOneValue) {
  const std::string whole = Sample().Encode();
  for (size_t size = 0; size < whole.size(); ++size) {
    EXPECT_EQ(Decoding(whole.substr(0, size)).code(), Code::kInvalidArgument) << size;
  }
  EXPECT_EQ(Decoding(whole + "n").code(), Code::kInvalidArgument);
  EXPECT_EQ(Decoding("?").code(), Code::kInvalidArgument);

  Value deep;
  for (int i = 0; i < 40; ++i) deep = Value::List(1, deep);
  EXPECT_EQ(Decoding(deep.Encode()).message(), "an encoded value is nested too deeply");
}

TEST(Value, RefusesAnUnknownNameAnotherKindAndANumberOutOfRange) {
  EXPECT_EQ(Caught([] { Sample()["itmes"]; }).message(), "no field is called itmes");
  EXPECT_THROW(Sample()["items"].integer(), Error);
  EXPECT_THROW(Value(2).flag(), Error);
}

}  // namespace

TF_INGEST_ENTRY(test_halve) {
  if (request["n"].integer() % 2 != 0) throw Error(Status(Code::kAborted, "odd", EDOM));
  return request["n"].integer() / 2;
}

TEST(Entry, CarriesAValueOrAWholeStatus) {
  EXPECT_EQ(Ask(test_halve, Value::Record({{"n", 8}})).integer(), 4);
  const Status status = Caught([] { Ask(test_halve, Value::Record({{"n", 7}})); });
  EXPECT_EQ(status.code(), Code::kAborted);
  EXPECT_EQ(status.error_number(), EDOM);
  EXPECT_EQ(status.message(), "odd");
}

}  // namespace tf_ingest
