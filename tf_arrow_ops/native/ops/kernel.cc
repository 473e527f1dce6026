#include "tf_arrow_ops/native/ops/kernel.h"

#include <algorithm>
#include <cstring>

#include "common/entry.h"
#include "common/tensorflow_api.h"
#include "tensorflow/c/kernels.h"
#include "tensorflow/c/ops.h"
#include "tensorflow/c/tf_tstring.h"
#include "tf_arrow_ops/native/base/allocation.h"
#include "tf_arrow_ops/native/base/limits.h"

namespace tf_arrow {
namespace {

#define FUNCTIONS(X)                                 \
  X(TF_AllocateOutput)                               \
  X(TF_DataTypeSize)                                 \
  X(TF_DeleteStatus)                                 \
  X(TF_DeleteTensor)                                 \
  X(TF_Dim)                                          \
  X(TF_ExpectedOutputDataType)                       \
  X(TF_GetCode)                                      \
  X(TF_GetInput)                                     \
  X(TF_Message)                                      \
  X(TF_NewKernelBuilder)                             \
  X(TF_NewOpDefinitionBuilder)                       \
  X(TF_NewStatus)                                    \
  X(TF_NewTensor)                                    \
  X(TF_NumDims)                                      \
  X(TF_NumOutputs)                                   \
  X(TF_OpDefinitionBuilderAddAttr)                   \
  X(TF_OpDefinitionBuilderAddInput)                  \
  X(TF_OpDefinitionBuilderAddOutput)                 \
  X(TF_OpDefinitionBuilderSetShapeInferenceFunction) \
  X(TF_OpKernelConstruction_Failure)                 \
  X(TF_OpKernelConstruction_GetAttrSize)             \
  X(TF_OpKernelConstruction_GetAttrString)           \
  X(TF_OpKernelContext_Failure)                      \
  X(TF_RegisterKernelBuilder)                        \
  X(TF_RegisterOpDefinition)                         \
  X(TF_SetOutput)                                    \
  X(TF_SetStatus)                                    \
  X(TF_ShapeInferenceContextSetUnknownShape)         \
  X(TF_TensorByteSize)                               \
  X(TF_TensorData)                                   \
  X(TF_TensorType)
TF_INGEST_TENSORFLOW_API(Api, FUNCTIONS);

Api tf;  // Written only by RegisterOps.

struct DeclaredOp {
  OpDefinition definition;
  internal::Create create;
};

std::vector<DeclaredOp>& DeclaredOps() {
  static std::vector<DeclaredOp> ops;
  return ops;
}

class TfStatus {
 public:
  TfStatus() = default;
  explicit TfStatus(const Status& outcome) {
    tf.TF_SetStatus(get(), static_cast<TF_Code>(outcome.code()), outcome.message().c_str());
  }

  TF_Status* get() const { return status_.get(); }
  void Check() const {
    const TF_Code code = tf.TF_GetCode(get());
    if (code != TF_OK) Fail(static_cast<Code>(code), tf.TF_Message(get()));
  }

 private:
  std::unique_ptr<TF_Status, void (*)(TF_Status*)> status_{tf.TF_NewStatus(), tf.TF_DeleteStatus};
};

using TensorHandle = std::unique_ptr<TF_Tensor, void (*)(TF_Tensor*)>;

void RunKernel(void* kernel, TF_OpKernelContext* context) {
  const Status outcome = Caught([&] {
    Call call(context);
    (*static_cast<internal::Compute*>(kernel))(call);
  });
  if (!outcome.ok()) {
    tf.TF_OpKernelContext_Failure(context, TfStatus(outcome).get());
  }
}

void DeleteKernel(void* kernel) { delete static_cast<internal::Compute*>(kernel); }

InputTensor ScalarInput(const Call& call, int index) {
  InputTensor input = call.Input(index);
  if (!input.shape.empty()) {
    Fail(Code::kInvalidArgument, "expected a scalar, found a tensor of rank ", input.shape.size());
  }
  return input;
}

void Register(const OpDefinition& definition, internal::Create create) {
  // No call to SetIsStateful: on TensorFlow 2.16 it makes an op stateful whatever it is given.
  TF_OpDefinitionBuilder* op = tf.TF_NewOpDefinitionBuilder(definition.name);
  for (const char* input : definition.inputs) tf.TF_OpDefinitionBuilderAddInput(op, input);
  for (const char* output : definition.outputs) tf.TF_OpDefinitionBuilderAddOutput(op, output);
  for (const char* name : definition.attributes) tf.TF_OpDefinitionBuilderAddAttr(op, name);
  tf.TF_OpDefinitionBuilderSetShapeInferenceFunction(op,
                                                     tf.TF_ShapeInferenceContextSetUnknownShape);
  const TfStatus status;
  tf.TF_RegisterOpDefinition(op, status.get());
  status.Check();
  tf.TF_RegisterKernelBuilder(
      definition.name,
      tf.TF_NewKernelBuilder(definition.name, "CPU", create, &RunKernel, &DeleteKernel),
      status.get());
  status.Check();
}

const Status& RegisterOps() {
  static const Status outcome = Caught([] {
    if (const char* missing = tf.Resolve()) {
      Fail(Code::kUnimplemented, "no loaded TensorFlow has ", missing);
    }
    for (const DeclaredOp& op : DeclaredOps()) Register(op.definition, op.create);
  });
  return outcome;
}

}  // namespace

// For registrar.cc.
TF_INGEST_EXPORT void TfArrowRegisterOps() { static_cast<void>(RegisterOps()); }

TF_INGEST_ENTRY(TfArrowCheckRegistration) {
  ThrowIfError(RegisterOps());
  return {};
}

std::string Attributes::String(const char* name) const {
  const TfStatus status;
  int32_t list_size = 0;
  int32_t size = 0;
  tf.TF_OpKernelConstruction_GetAttrSize(context_, name, &list_size, &size, status.get());
  status.Check();
  std::string value(size, '\0');
  tf.TF_OpKernelConstruction_GetAttrString(context_, name, value.data(), size, status.get());
  status.Check();
  return value;
}

InputTensor Call::Input(int index) const {
  const TfStatus status;
  TF_Tensor* tensor = nullptr;
  tf.TF_GetInput(context_, index, &tensor, status.get());
  status.Check();
  InputTensor input{tf.TF_TensorType(tensor),
                    Shape(tf.TF_NumDims(tensor)),
                    {static_cast<const char*>(tf.TF_TensorData(tensor)),
                     static_cast<int64_t>(tf.TF_TensorByteSize(tensor)),
                     TensorHandle(tensor, tf.TF_DeleteTensor)}};
  for (size_t axis = 0; axis < input.shape.size(); ++axis) {
    input.shape[axis] = tf.TF_Dim(tensor, static_cast<int>(axis));
  }
  return input;
}

Bytes Call::StringInput(int index) const {
  const Bytes tensor = ScalarInput(*this, index).bytes;
  const auto* text = reinterpret_cast<const TF_TString*>(tensor.data);
  const char* data = TF_TString_GetDataPointer(text);
  const auto size = static_cast<int64_t>(TF_TString_GetSize(text));
  if (TF_TString_GetType(text) == TF_TSTR_LARGE) return {data, size, tensor.owner};
  // The tensor does not keep the text of a view alive.
  return MakeBytes(size, 0, [&](char* copy) { std::copy_n(data, size, copy); });
}

int64_t Call::Int64Input(int index) const {
  return Load<int64_t>(ScalarInput(*this, index).bytes.data);
}

TF_DataType Call::NextOutputType() const {
  if (next_output_ >= tf.TF_NumOutputs(context_)) {
    Fail(Code::kInvalidArgument, "the op declares only ", next_output_, " outputs");
  }
  return tf.TF_ExpectedOutputDataType(context_, next_output_);
}

// TensorFlow aborts on a shape that it cannot hold, so that must be an error here.
void Call::CheckNextOutput(const Shape& shape, int64_t bytes, bool is_string) const {
  const TF_DataType type = NextOutputType();
  int64_t expected =
      static_cast<int64_t>(is_string ? sizeof(TF_TString) : tf.TF_DataTypeSize(type));
  bool fits = expected > 0 && is_string == (type == TF_STRING) && shape.size() < 255;
  int64_t without_zeros = 1;
  for (const int64_t size : shape) {
    fits = fits && size >= 0;
    if (!fits) break;
    expected = Multiply(expected, size);
    without_zeros = Multiply(without_zeros, std::max<int64_t>(size, 1));
  }
  if (!fits || expected != bytes) {
    Fail(Code::kInvalidArgument, "the data does not fit the type of output ", next_output_);
  }
}

char* Call::AllocateOutput(const Shape& shape, int64_t bytes, bool is_string) {
  CheckNextOutput(shape, bytes, is_string);
  const TfStatus status;
  const TensorHandle tensor(
      tf.TF_AllocateOutput(context_, next_output_, NextOutputType(), shape.data(),
                           static_cast<int>(shape.size()), bytes, status.get()),
      tf.TF_DeleteTensor);
  status.Check();
  ++next_output_;
  return static_cast<char*>(tf.TF_TensorData(tensor.get()));  // The context keeps it.
}

char* Call::Allocate(const Shape& shape, int64_t bytes) {
  // Dataset.cache may keep any number of tensors, and a process has only so many mappings.
  constexpr int64_t kSmallestPooled = 1 << 20;
  static_assert(kSmallestPooled >= kSmallestMapping, "only a mapping is aligned");
  if (bytes < kSmallestPooled) {
    output_bytes_ += bytes;
    return AllocateOutput(shape, bytes, false);
  }
  // TensorFlow would take it from malloc, whose arenas each keep some batches after they are freed.
  const std::shared_ptr<void> memory = tf_arrow::Allocate(bytes);
  Alias(shape, {static_cast<const char*>(memory.get()), bytes, memory});
  return static_cast<char*>(memory.get());  // The context keeps it.
}

void Call::CopyStrings(const Shape& shape, Texts strings) {
  const int64_t bytes = strings.count * int64_t{sizeof(TF_TString)};
  auto* out = reinterpret_cast<TF_TString*>(AllocateOutput(shape, bytes, true));
  size_t total = 0;
  for (const Text& text : strings) {
    const size_t size = text.size();
    if (text.is_inline()) {  // The string is new, so there is nothing to free.
      std::memcpy(out->u.smll.str, text.data(), Text::kInlineBytes);
      out->u.smll.size = size << 2 | TF_TSTR_SMALL;
      out->u.smll.str[size] = '\0';
    } else {
      TF_TString_Copy(out, text.data(), size);
    }
    ++out;
    total += size;
  }
  output_bytes_ += static_cast<int64_t>(total);
}

char* Call::AllocateString(int64_t size) {
  output_bytes_ += size;
  auto* out = reinterpret_cast<TF_TString*>(AllocateOutput({}, sizeof(TF_TString), true));
  return TF_TString_ResizeUninitialized(out, size);
}

void Call::Alias(const Shape& shape, const Bytes& bytes) {
  CheckNextOutput(shape, bytes.size, false);
  // TensorFlow never writes into a buffer that it does not own, so read-only memory is safe.
  const TensorHandle tensor(
      tf.TF_NewTensor(
          NextOutputType(), shape.data(), static_cast<int>(shape.size()),
          const_cast<char*>(bytes.data), bytes.size,
          [](void*, size_t, void* owner) { delete static_cast<Owner*>(owner); },
          new Owner(bytes.owner)),
      tf.TF_DeleteTensor);
  const TfStatus status;
  tf.TF_SetOutput(context_, next_output_++, tensor.get(), status.get());
  status.Check();
  output_bytes_ += bytes.size;
}

namespace internal {

void* CreateKernel(TF_OpKernelConstruction* context, Compute (*make)(const Attributes&)) {
  std::unique_ptr<Compute> kernel;
  const Status outcome =
      Caught([&] { kernel = std::make_unique<Compute>(make(Attributes(context))); });
  if (!outcome.ok()) {
    tf.TF_OpKernelConstruction_Failure(context, TfStatus(outcome).get());
  }
  return kernel.release();
}

void DeclareOp(const OpDefinition& definition, Create create) {
  DeclaredOps().push_back({definition, create});
}

}  // namespace internal
}  // namespace tf_arrow
