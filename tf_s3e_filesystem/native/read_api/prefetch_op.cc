// The op behind prefetch_objects. It is stateless, so iterators checkpoint and graphs travel.

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "common/entry.h"
#include "common/tensorflow_api.h"
#include "tensorflow/c/kernels.h"
#include "tensorflow/c/ops.h"
#include "tensorflow/c/tf_tstring.h"
#include "tf_s3e_filesystem/native/runtime/runtime.h"

namespace s3e {
namespace {

#define S3E_OP_FUNCTIONS(X)                          \
  X(TF_NewStatus)                                    \
  X(TF_DeleteStatus)                                 \
  X(TF_GetCode)                                      \
  X(TF_Message)                                      \
  X(TF_DeleteBuffer)                                 \
  X(TF_GetRegisteredKernelsForOp)                    \
  X(TF_NewOpDefinitionBuilder)                       \
  X(TF_OpDefinitionBuilderAddInput)                  \
  X(TF_OpDefinitionBuilderAddOutput)                 \
  X(TF_OpDefinitionBuilderSetShapeInferenceFunction) \
  X(TF_ShapeInferenceContextSetUnknownShape)         \
  X(TF_RegisterOpDefinition)                         \
  X(TF_NewKernelBuilder)                             \
  X(TF_RegisterKernelBuilder)                        \
  X(TF_GetInput)                                     \
  X(TF_SetOutput)                                    \
  X(TF_OpKernelContext_Failure)                      \
  X(TF_TensorData)                                   \
  X(TF_TensorElementCount)                           \
  X(TF_DeleteTensor)
TF_INGEST_TENSORFLOW_API(Api, S3E_OP_FUNCTIONS);

constexpr const char* kOpName = "S3ePrefetchObjects";

Api tf;

using OwnedStatus = std::unique_ptr<TF_Status, decltype(tf.TF_DeleteStatus)>;

OwnedStatus NewStatus() { return {tf.TF_NewStatus(), tf.TF_DeleteStatus}; }

// Whatever is wrong with a path is for the op that reads it to report.
void Hint(std::string_view url) {
  if (url.rfind("s3://", 0) != 0 && url.rfind("s3e://", 0) != 0) return;
  static_cast<void>(Caught([&] {
    std::shared_ptr<RangeSource> source;
    ObjectName object;
    ReadOptions options;
    RETURN_IF_ERROR(ResolveForReading(url, &source, &object, &options));
    HintObject(std::move(source), std::move(object), options);
    return Status();
  }));
}

void Compute(void* /*kernel*/, TF_OpKernelContext* context) {
  const OwnedStatus status = NewStatus();
  TF_Tensor* paths = nullptr;
  tf.TF_GetInput(context, 0, &paths, status.get());
  if (tf.TF_GetCode(status.get()) == TF_OK) {
    const auto* path = static_cast<const TF_TString*>(tf.TF_TensorData(paths));
    for (int64_t left = tf.TF_TensorElementCount(paths); left > 0; --left, ++path) {
      Hint({TF_TString_GetDataPointer(path), TF_TString_GetSize(path)});
    }
    tf.TF_SetOutput(context, 0, paths, status.get());
    tf.TF_DeleteTensor(paths);
  }
  if (tf.TF_GetCode(status.get()) != TF_OK) tf.TF_OpKernelContext_Failure(context, status.get());
}

Status RegisterOp() {
  if (const char* missing = tf.Resolve()) {
    return {Code::kUnimplemented, std::string("this TensorFlow lacks ") + missing};
  }
  const OwnedStatus status = NewStatus();
  // A second definition, perhaps from another copy of this library, would abort the process.
  const std::unique_ptr<TF_Buffer, decltype(tf.TF_DeleteBuffer)> kernels(
      tf.TF_GetRegisteredKernelsForOp(kOpName, status.get()), tf.TF_DeleteBuffer);
  if (kernels && kernels->length > 0) return {};

  TF_OpDefinitionBuilder* op = tf.TF_NewOpDefinitionBuilder(kOpName);
  tf.TF_OpDefinitionBuilderAddInput(op, "paths: string");
  tf.TF_OpDefinitionBuilderAddOutput(op, "same_paths: string");
  tf.TF_OpDefinitionBuilderSetShapeInferenceFunction(op,
                                                     tf.TF_ShapeInferenceContextSetUnknownShape);
  tf.TF_RegisterOpDefinition(op, status.get());
  if (tf.TF_GetCode(status.get()) == TF_OK) {
    tf.TF_RegisterKernelBuilder(
        kOpName, tf.TF_NewKernelBuilder(kOpName, "CPU", nullptr, Compute, nullptr), status.get());
  }
  return {static_cast<Code>(tf.TF_GetCode(status.get())), tf.TF_Message(status.get())};
}

}  // namespace

TF_INGEST_ENTRY(s3e_register_prefetch_op) {
  ThrowIfError(RegisterOp());
  return {};
}

}  // namespace s3e
