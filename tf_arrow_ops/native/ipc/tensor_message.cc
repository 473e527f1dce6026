#include "tf_arrow_ops/native/ipc/tensor_message.h"

#include <algorithm>
#include <cstring>

#include "tf_arrow_ops/native/base/limits.h"
#include "tf_arrow_ops/native/ipc/message.h"

namespace tf_arrow {
namespace {

constexpr uint8_t kIntType = 2;
constexpr uint8_t kFloatType = 3;

template <typename T>
char* CopyStrided(const char* source, int64_t count, int64_t stride, char* destination) {
  for (int64_t i = 0; i < count; ++i) {
    std::memcpy(destination + i * sizeof(T), source + i * stride, sizeof(T));
  }
  return destination + count * sizeof(T);
}

char* CopyAxis(const TensorLayout& layout, size_t axis, const char* source, char* destination) {
  const int64_t count = layout.shape[axis];
  const int64_t stride = layout.strides[axis];
  if (axis + 1 < layout.shape.size()) {
    for (int64_t i = 0; i < count; ++i) {
      destination = CopyAxis(layout, axis + 1, source + i * stride, destination);
    }
    return destination;
  }
  switch (layout.width) {
    case 1:
      return CopyStrided<uint8_t>(source, count, stride, destination);
    case 2:
      return CopyStrided<uint16_t>(source, count, stride, destination);
    case 4:
      return CopyStrided<uint32_t>(source, count, stride, destination);
    default:
      return CopyStrided<uint64_t>(source, count, stride, destination);
  }
}

TensorLayout ParseLayout(const Table& tensor) {
  const auto type_id = tensor[fb::tensor::kTypeType];
  if (type_id != kIntType && type_id != kFloatType) {
    Corrupt("expected a tensor of integers or floats, found Arrow type ", type_id);
  }
  const Field type = ParseType(type_id, tensor[fb::tensor::kType]);
  TensorLayout layout{type.number, type.width, {}, {}};

  const Vector shape = tensor[fb::tensor::kShape];
  if (shape.size() > kMaxDepth) {
    Fail(Code::kResourceExhausted, "a rank of ", shape.size(), " is over the limit of ", kMaxDepth);
  }
  for (int64_t i = 0; i < shape.size(); ++i) {
    layout.shape.push_back(shape.TableAt(i)[fb::tensor_dim::kSize]);
    if (layout.shape.back() < 0) Corrupt("a tensor has a dimension of ", layout.shape.back());
  }
  layout.strides = layout.RowMajorStrides();

  const Vector strides = tensor[fb::tensor::kStrides];
  if (strides.size() != 0 && strides.size() != shape.size()) {
    Corrupt("a tensor of rank ", shape.size(), " has ", strides.size(), " strides");
  }
  for (int64_t i = 0; i < strides.size(); ++i) {
    layout.strides[i] = strides.At<int64_t>(i);
    if (layout.strides[i] < 0) Corrupt("a tensor has a stride of ", layout.strides[i]);
  }
  return layout;
}

}  // namespace

int64_t TensorLayout::DenseBytes() const {
  int64_t bytes = width;
  for (const int64_t size : shape) bytes = Multiply(bytes, size);
  return bytes;
}

std::vector<int64_t> TensorLayout::RowMajorStrides() const {
  std::vector<int64_t> result(shape.size());
  int64_t stride = width;
  for (size_t axis = shape.size(); axis-- > 0;) {
    result[axis] = stride;
    stride = Multiply(stride, std::max<int64_t>(shape[axis], 1));
  }
  return result;
}

bool TensorMessage::IsRowMajor() const { return layout.strides == layout.RowMajorStrides(); }

void TensorMessage::CopyRowMajor(char* destination) const {
  const int64_t bytes = layout.DenseBytes();
  if (bytes == 0) return;
  if (IsRowMajor()) {
    std::memcpy(destination, data.data, bytes);
  } else {
    CopyAxis(layout, 0, data.data, destination);
  }
}

TensorMessage ParseTensorMessage(const Bytes& bytes) {
  const Message message = ParseMessage(bytes.view(), MessageKind::kTensor);
  const Bytes body = bytes.Slice(message.metadata_bytes, message.body_bytes);
  const std::string_view buffer = message.header[fb::tensor::kData];
  if (buffer.empty()) Corrupt("corrupt metadata: a tensor has no data");
  TensorMessage tensor{ParseLayout(message.header),
                       body.Slice(Load<int64_t>(buffer.data()), Load<int64_t>(buffer.data(), 1)),
                       message.metadata_bytes + message.body_bytes};

  const TensorLayout& layout = tensor.layout;
  if (layout.DenseBytes() == 0) return tensor;
  int64_t reach = layout.width;
  for (size_t axis = 0; axis < layout.shape.size(); ++axis) {
    reach += Multiply(layout.shape[axis] - 1, layout.strides[axis]);
  }
  if (reach > tensor.data.size) {
    Corrupt("a tensor's shape and strides need ", reach, " bytes, but it has ", tensor.data.size);
  }
  Allowance(tensor.data.size).Spend(layout.DenseBytes());  // Strides of zero repeat elements.
  return tensor;
}

std::string TensorMetadata(const TensorLayout& layout) {
  using Slot = FlatBuilder::Slot;
  const bool is_float = layout.number == NumberKind::kFloat;
  const fb::Buffer buffer = {0, layout.DenseBytes()};
  const auto rank = static_cast<int64_t>(layout.shape.size());

  FlatBuilder builder;
  FlatBuilder::Link type = 0;
  FlatBuilder::Link shape = 0;
  FlatBuilder::Link strides = 0;
  builder.AddTable(
      BeginMessage(builder, MessageKind::kTensor, buffer.length),
      {Slot::Value(fb::tensor::kTypeType, is_float ? kFloatType : kIntType),
       Slot::Reference(fb::tensor::kType, &type), Slot::Reference(fb::tensor::kShape, &shape),
       Slot::Reference(fb::tensor::kStrides, &strides), Slot::Struct(fb::tensor::kData, &buffer)});
  if (is_float) {
    builder.AddTable(
        type, {Slot::Value(fb::type::kFloatPrecision, static_cast<int16_t>(layout.width / 4))});
  } else {
    builder.AddTable(
        type, {Slot::Value(fb::type::kIntBitWidth, static_cast<int32_t>(8 * layout.width)),
               Slot::Value(fb::type::kIntIsSigned, layout.number == NumberKind::kSigned ? 1 : 0)});
  }
  const FlatBuilder::Link first_axis = builder.AddTables(shape, rank);
  for (int64_t axis = 0; axis < rank; ++axis) {
    builder.AddTable(first_axis + 4 * axis,
                     {Slot::Value(fb::tensor_dim::kSize, layout.shape[axis])});
  }
  const std::vector<int64_t> steps =
      layout.strides.empty() ? layout.RowMajorStrides() : layout.strides;
  builder.AddVector(strides, steps.data(), rank, sizeof(int64_t));
  return FrameMessage(builder);
}

}  // namespace tf_arrow
