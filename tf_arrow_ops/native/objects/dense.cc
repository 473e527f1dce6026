#include "tf_arrow_ops/native/objects/dense.h"

#include <algorithm>
#include <utility>

namespace tf_arrow::objects {
namespace {

std::string Printed(const Shape& shape) {
  std::string text;
  for (const int64_t size : shape)
    text += Join(text.empty() ? "" : ", ", size < 0 ? "None" : Join(size));
  return Join("[", text, "]");
}

// Appends values in row-major order, and learns the shape from the first one at each axis.
class Gatherer {
 public:
  Gatherer(const Document& document, const ElementType& type, Allowance& allowance)
      : document_(document), type_(type), allowance_(allowance) {
    dense_.type = &type;
  }

  // Lets the next value differ from those before it along the first axis.
  void FreeFirstAxis() {
    if (!dense_.shape.empty()) dense_.shape[0] = -1;
  }
  int64_t FirstAxis() const {
    if (dense_.shape.empty())
      Fail(Code::kInvalidArgument, "expected a row of values, found a scalar");
    return dense_.shape[0];
  }

  void Add(Row row, size_t axis) {
    allowance_.Spend(kBytesPerVisit);
    const Value value = document_.At(document_.Unwrap(row));
    if (value.kind() == Kind::kList || value.kind() == Kind::kTuple) {
      const Items items = value.items();
      SetSize(axis, items.size());
      for (int64_t i = 0; i < items.size(); ++i) Add(items[i], axis + 1);
    } else if (const auto text = type_.is_string() ? document_.TextOf(value) : std::nullopt) {
      SetRank(axis);
      AddString(*text);
    } else if (value.kind() == Kind::kTensor) {
      AddTensor(document_.TensorOf(value), axis);
    } else if (value.kind() == Kind::kObject) {
      AddObject(value, axis);
    } else {
      SetRank(axis);
      AddNumber(value);
    }
  }

  Dense Finish(const std::optional<Shape>& expected) {
    if (!rank_ && expected) {  // Only empty lists were met.
      for (size_t axis = dense_.shape.size(); axis < expected->size(); ++axis) {
        dense_.shape.push_back(std::max<int64_t>((*expected)[axis], 0));
      }
    }
    return std::move(dense_);
  }

 private:
  static constexpr int64_t kBytesPerVisit = 16;
  static constexpr int64_t kBytesPerString = 32;  // Here and in TensorFlow.

  [[noreturn]] void Mismatch(std::string_view found) const {
    Fail(Code::kInvalidArgument, "expected ", type_.name, ", found ", found);
  }
  [[noreturn]] static void Irregular() {
    Fail(Code::kInvalidArgument,
         "the items differ in shape; a RaggedTensorSpec takes rows of different lengths");
  }

  void SetSize(size_t axis, int64_t size) {
    Shape& shape = dense_.shape;
    if (axis >= kMaxDepth)
      Fail(Code::kInvalidArgument, "the rank is over the limit of ", kMaxDepth);
    if (rank_ && axis >= *rank_) Irregular();
    if (axis == shape.size()) shape.push_back(size);
    if (shape[axis] >= 0 && shape[axis] != size) Irregular();
    shape[axis] = size;
  }
  void SetRank(size_t rank) {
    if (rank != dense_.shape.size()) Irregular();
    rank_ = rank;
  }
  void SetShape(size_t axis, const Shape& shape) {
    for (const int64_t size : shape) SetSize(axis++, size);
    SetRank(axis);
  }

  // Where further elements go, once they can no longer be one view.
  std::string& Gathered() {
    if (dense_.stored) dense_.gathered = std::exchange(dense_.stored, std::nullopt)->view();
    return dense_.gathered;
  }

  void AddString(std::string_view text) {
    allowance_.Spend(kBytesPerString + static_cast<int64_t>(text.size()));
    dense_.string_ends.push_back(static_cast<int64_t>(dense_.gathered.append(text).size()));
  }

  void AddNumber(const Value& value) {
    if (value.kind() == Kind::kBool && type_.family == 'b') {
      Gathered() += static_cast<char>(value.boolean());
    } else if (value.kind() == Kind::kInt) {
      if (!type_.AppendInteger(value.integer(), Gathered()))
        Mismatch(Join("the int ", value.integer()));
    } else if (value.kind() == Kind::kFloat && type_.name == "float32") {
      if (!type_.AppendReal(value.real(), Gathered())) Mismatch("a float beyond its range");
    } else if (value.kind() != Kind::kFloat || !type_.AppendReal(value.real(), Gathered())) {
      Mismatch(NameOf(value.kind()));
    }
  }

  void AddTensor(const Tensor& tensor, size_t axis) {
    if (!type_.Matches(tensor.dtype, tensor.item_bytes))
      Mismatch(DescribeDtype(tensor.dtype, tensor.item_bytes));
    SetShape(axis, tensor.shape);
    allowance_.Spend(tensor.data.size);
    if (type_.is_string()) return AddFixedStrings(tensor);
    if (!dense_.stored && dense_.gathered.empty() && !tensor.column_major &&
        !type_.NeedsNormalizing(tensor.dtype)) {
      dense_.stored = tensor.data;
      return;
    }
    std::string& elements = Gathered();
    const size_t start = elements.size();
    elements.resize(start + tensor.data.size);
    tensor.CopyRowMajor(&elements[start]);
    type_.Normalize(tensor.dtype, &elements[start], tensor.data.size);
  }

  void AddFixedStrings(const Tensor& tensor) {
    std::string items(tensor.data.size, '\0');
    tensor.CopyRowMajor(items.data());
    int64_t count = 1;
    for (const int64_t size : tensor.shape) count = Multiply(count, size);
    allowance_.Spend(count);  // Items of no bytes can be countless.
    for (int64_t i = 0; i < count; ++i) {
      AddString(FixedText(
          tensor.dtype, std::string_view(items).substr(i * tensor.item_bytes, tensor.item_bytes)));
    }
  }

  Value Part(const Items& parts, int64_t index, Kind kind) const {
    if (index >= parts.size() || document_.At(parts[index]).kind() != kind)
      Corrupt("an object has the wrong parts");
    return document_.At(parts[index]);
  }

  void AddObject(const Value& object, size_t axis) {
    const std::string_view name = document_.TypeName(object);
    const Items parts = object.items();
    if (name == "numpy.scalar") {
      const Bytes item = Bytes::Borrow(Part(parts, 2, Kind::kBytes).text());
      AddTensor({Part(parts, 1, Kind::kStr).text(), item.size, {}, false, item}, axis);
    } else if (name == "complex" && type_.family == 'c') {
      SetRank(axis);
      const ElementType half{type_.name, 'f', type_.bytes / 2};
      for (const int index : {1, 2}) {
        if (!half.AppendReal(Part(parts, index, Kind::kFloat).real(), Gathered()))
          Mismatch("a complex beyond its range");
      }
    } else if (name == "numpy.objects") {
      AddObjectArray(Part(parts, 3, Kind::kTuple).items(), Part(parts, 4, Kind::kList).items(),
                     axis);
    } else if (name == "int" && type_.family == 'u' && type_.bytes == 8) {
      const std::string_view bytes = Part(parts, 1, Kind::kBytes).text();
      if (bytes.size() != 9 || bytes.back() != 0) Mismatch("an int beyond 64 bits");
      SetRank(axis);
      Gathered() += bytes.substr(0, 8);
    } else {
      Mismatch(name == "int" ? "an int beyond 64 bits" : document_.Describe(object));
    }
  }

  void AddObjectArray(const Items& sizes, const Items& items, size_t axis) {
    if (sizes.size() == 0 && ++scalar_arrays_ > kMaxDepth) Corrupt("an array holds itself");
    int64_t count = 1;
    for (int64_t i = 0; i < sizes.size(); ++i) {
      const int64_t size = Part(sizes, i, Kind::kInt).integer();
      if (size < 0) Corrupt("an array has a dimension of ", size);
      SetSize(axis++, size);
      count = Multiply(count, size);
    }
    if (count != items.size()) Corrupt("an array's shape does not fit its items");
    for (int64_t i = 0; i < count; ++i) Add(items[i], axis);
    if (sizes.size() == 0) --scalar_arrays_;
  }

  const Document& document_;
  const ElementType& type_;
  Allowance& allowance_;
  Dense dense_;
  std::optional<size_t> rank_;  // Known from the first element on.
  int scalar_arrays_ = 0;       // Being walked. They add no axis, so the rank does not bound them.
};

}  // namespace

Dense Stack(const Document& document, Row row, const ElementType& type,
            const std::optional<Shape>& expected, Allowance& allowance) {
  Gatherer gatherer(document, type, allowance);
  gatherer.Add(row, 0);
  Dense dense = gatherer.Finish(expected);
  CheckShape(dense.shape, expected);
  return dense;
}

Dense Concatenate(const Document& document, const std::vector<Row>& rows, const ElementType& type,
                  const std::optional<Shape>& expected, Allowance& allowance,
                  std::vector<int64_t>& splits) {
  Gatherer gatherer(document, type, allowance);
  for (const Row row : rows) {
    gatherer.FreeFirstAxis();
    gatherer.Add(row, 0);
    splits.push_back(Multiply(splits.back() + gatherer.FirstAxis(), 1));
  }
  Dense dense = gatherer.Finish(expected);
  if (dense.shape.empty()) dense.shape.push_back(0);
  dense.shape[0] = splits.back();
  CheckShape(dense.shape, expected);
  return dense;
}

void CheckShape(const Shape& shape, const std::optional<Shape>& expected) {
  const auto admits = [](int64_t wanted, int64_t size) { return wanted < 0 || wanted == size; };
  if (expected &&
      !std::equal(expected->begin(), expected->end(), shape.begin(), shape.end(), admits)) {
    Fail(Code::kInvalidArgument, "expected the shape ", Printed(*expected), ", found ",
         Printed(shape));
  }
  int64_t count = 1;  // TensorFlow aborts on a shape that overflows, even one with a zero in it.
  for (const int64_t size : shape) count = Multiply(count, std::max<int64_t>(size, 1));
}

}  // namespace tf_arrow::objects
