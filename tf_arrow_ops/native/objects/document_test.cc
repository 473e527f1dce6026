#include "tf_arrow_ops/native/objects/document.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "tf_arrow_ops/native/objects/extract.h"
#include "tf_arrow_ops/native/objects/writer.h"

namespace tf_arrow::objects {
namespace {

// {"rows": [[1, 2], [3]], "matrix": a column-major int16 array, "blob": long bytes}
class DocumentTest : public testing::Test {
 protected:
  DocumentTest() {
    TreeBuilder& tree = writer_.tree();
    const auto dict = tree.AddItems(Kind::kDict, 6);
    tree.Set(dict, 0, tree.AddText(Kind::kStr, "rows"));
    const auto rows = tree.AddItems(Kind::kList, 2);
    tree.Set(dict, 1, rows.row);
    for (int row = 0, number = 1; row < 2; ++row) {
      const auto items = tree.AddItems(Kind::kList, 2 - row);
      tree.Set(rows, row, items.row);
      for (int i = 0; i < 2 - row; ++i) tree.Set(items, i, tree.AddInt(number++));
    }
    tree.Set(dict, 2, tree.AddText(Kind::kStr, "blob"));
    tree.Set(dict, 3, writer_.AddLongText(Kind::kBytes, blob_));
    tree.Set(dict, 4, tree.AddText(Kind::kStr, "matrix"));
    tree.Set(dict, 5,
             writer_.AddTensor(
                 {"<i2", 2, {2, 3}, true, {reinterpret_cast<const char*>(kColumns), 12, nullptr}}));
    bytes_.assign(writer_.Finish(), '?');
    writer_.Copy(0, static_cast<int64_t>(bytes_.size()), bytes_.data());
  }

  static Request Ask(const std::string& key, const std::string& dtype, int ragged_rank = 0) {
    return {key, {key}, dtype, std::nullopt, ragged_rank, false};
  }

  template <typename T>
  static std::vector<T> Numbers(const Dense& dense) {
    std::vector<T> numbers(dense.bytes().size() / sizeof(T));
    dense.bytes().copy(reinterpret_cast<char*>(numbers.data()), dense.bytes().size());
    return numbers;
  }

  Code ExtractAll(std::string_view bytes) const {
    const std::vector<Request> all = {Ask("rows", "int8", 1), Ask("blob", "string"),
                                      Ask("matrix", "int16")};
    return Caught([&] { Extract(Document({Bytes::Borrow(bytes), nullptr}), all); }).code();
  }

  static constexpr int16_t kColumns[] = {1, 4, 2, 5, 3, 6};
  const std::string blob_ = std::string(kLongTextBytes, 'x');
  Writer writer_;
  std::string bytes_;
};

TEST_F(DocumentTest, PiecesOfAnySizeAddUpToTheWhole) {
  const auto size = static_cast<int64_t>(bytes_.size());
  for (const int64_t step : {1, 7, 64, 1000}) {
    std::string copy(size, '!');
    for (int64_t at = 0; at < size; at += step)
      writer_.Copy(at, std::min(step, size - at), &copy[at]);
    EXPECT_TRUE(copy == bytes_) << step;
  }
  EXPECT_THROW(writer_.Copy(size, 1, bytes_.data()), Error);
}

TEST_F(DocumentTest, ExtractsRaggedRowsAndTransposes) {
  const Document document({Bytes::Borrow(bytes_), nullptr});
  const std::vector<Dense> tensors =
      Extract(document, {Ask("rows", "float32", 1), Ask("matrix", "int16")});
  ASSERT_EQ(tensors.size(), 3u);
  EXPECT_EQ(Numbers<float>(tensors[0]), (std::vector<float>{1, 2, 3}));
  EXPECT_EQ(Numbers<int64_t>(tensors[1]), (std::vector<int64_t>{0, 2, 3}));
  EXPECT_EQ(tensors[2].shape, (Shape{2, 3}));
  EXPECT_EQ(Numbers<int16_t>(tensors[2]), (std::vector<int16_t>{1, 2, 3, 4, 5, 6}));
}

TEST_F(DocumentTest, ReadsOnlyWhatItHasFetched) {
  std::string image(bytes_.size(), '\xff');
  const Document document({Bytes::Borrow(image), [&](int64_t offset, int64_t length) {
                             bytes_.copy(&image[offset], length, offset);
                           }});
  EXPECT_EQ(Numbers<int16_t>(Extract(document, {Ask("matrix", "int16")})[0]).back(), 6);
  EXPECT_EQ(image.find("xxxx"), std::string::npos);
}

TEST_F(DocumentTest, EveryTruncationIsDataLoss) {
  ASSERT_EQ(ExtractAll(bytes_), Code::kOk);
  for (size_t size = 0; size < bytes_.size(); size += size < 3000 ? 1 : 997) {
    // A copy of its own, so that ASan sees a read past the end.
    const std::vector<char> cut(bytes_.data(), bytes_.data() + size);
    ASSERT_EQ(ExtractAll({cut.data(), cut.size()}), Code::kDataLoss) << size;
  }
}

TEST_F(DocumentTest, NoChangedByteIsAnInternalError) {
  for (size_t at = 0, end = bytes_.find("xxxx"); at < end; ++at) {
    bytes_[at] = static_cast<char>(~bytes_[at]);
    ASSERT_NE(ExtractAll(bytes_), Code::kInternal) << at;
    bytes_[at] = static_cast<char>(~bytes_[at]);
  }
}

TEST(ElementTypeTest, IntegersMustFit) {
  std::string elements;
  const auto fits = [&](std::string_view type, int64_t value) {
    return FindElementType(type).AppendInteger(value, elements);
  };
  EXPECT_TRUE(fits("int8", -128) && fits("int8", 127) && fits("uint8", 255) &&
              fits("int64", INT64_MIN) && fits("uint64", INT64_MAX));
  EXPECT_FALSE(fits("int8", -129) || fits("int8", 128) || fits("uint8", 256) ||
               fits("uint64", -1) || fits("bool", 1));
}

}  // namespace
}  // namespace tf_arrow::objects
