#include "tf_arrow_ops/native/convert/converter.h"

#include <numeric>

#include "gtest/gtest.h"
#include "tf_arrow_ops/native/convert/memory_sink.h"

namespace tf_arrow {
namespace {

// A list<int32> of [[0 ... 511], null, [512, 513]], after a row that its offset hides.
class ListColumn : public testing::Test {
 protected:
  ListColumn() {
    std::iota(std::begin(numbers_), std::end(numbers_), 0);
    field_.layout = Layout::kList;
    field_.width = 4;
    field_.children.resize(1);
    field_.children[0].layout = Layout::kNumber;
    field_.children[0].width = 4;
    chunk_->origin = "file";
    chunk_->columns = {{&field_, &lists_}};
  }

  Status Convert(const std::vector<Rows>& rows, const NullRule& for_lists) {
    return Caught([&] { Converter({field_}, {for_lists, {}}).Convert(rows, sink_); });
  }

  alignas(kAlignment) int32_t numbers_[514];
  const int32_t offsets_[5] = {0, 0, 512, 512, 514};
  const uint8_t validity_ = 0b1011;
  const void* value_buffers_[2] = {nullptr, numbers_};
  const void* list_buffers_[2] = {&validity_, offsets_};
  ArrowArray values_{514, 0, 0, 2, 0, value_buffers_, nullptr, nullptr, nullptr, nullptr};
  ArrowArray* children_[1] = {&values_};
  ArrowArray lists_{3, -1, 1, 2, 1, list_buffers_, children_, nullptr, nullptr, nullptr};
  Field field_;
  std::shared_ptr<Chunk> chunk_ = std::make_shared<Chunk>();
  MemorySink sink_;
};

TEST_F(ListColumn, NeighbouringValuesAreAliasedEvenAcrossANull) {
  ASSERT_EQ(Convert({{chunk_.get(), 0, 3}}, {true, ""}).code(), Code::kOk);
  EXPECT_EQ(sink_.tensors[0].As<int64_t>(), (std::vector<int64_t>{0, 512, 512, 514}));
  EXPECT_EQ(sink_.tensors[1].aliased, reinterpret_cast<const char*>(numbers_));
}

TEST_F(ListColumn, RowsAreGatheredInTheGivenOrder) {
  ASSERT_EQ(Convert({{chunk_.get(), 2, 1}, {chunk_.get(), 2, 1}}, {}).code(), Code::kOk);
  EXPECT_EQ(sink_.tensors[0].As<int64_t>(), (std::vector<int64_t>{0, 2, 4}));
  EXPECT_EQ(sink_.tensors[1].As<int32_t>(), (std::vector<int32_t>{512, 513, 512, 513}));
}

TEST_F(ListColumn, ANullWithNoFillNamesItsFile) {
  EXPECT_EQ(Convert({{chunk_.get(), 1, 1}}, {false, "has nulls"}).message(), "file: has nulls");
}

}  // namespace
}  // namespace tf_arrow
