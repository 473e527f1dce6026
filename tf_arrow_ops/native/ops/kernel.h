// The one corner that knows TensorFlow. An op is a class and a registration:
//
//   class Example {
//    public:
//     explicit Example(const Attributes& attributes);
//     void Compute(Call& call) const;  // Runs on many threads at once. Throws Error.
//   };
//   const Registration<Example> kExample({"TfIngestExample", {"data: string"}, {"out: int64"},
//   {}});
//
// Ops are stateless and run on the CPU. Their output shapes are unknown: Python sets them.

#ifndef TF_ARROW_OPS_NATIVE_OPS_KERNEL_H_
#define TF_ARROW_OPS_NATIVE_OPS_KERNEL_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tensorflow/c/tf_datatype.h"
#include "tf_arrow_ops/native/convert/tensor_sink.h"

struct TF_OpKernelConstruction;
struct TF_OpKernelContext;

namespace tf_arrow {

class Attributes {
 public:
  explicit Attributes(TF_OpKernelConstruction* context) : context_(context) {}
  std::string String(const char* name) const;

 private:
  TF_OpKernelConstruction* context_;
};

struct InputTensor {
  TF_DataType type;
  Shape shape;
  Bytes bytes;  // Owned: an output may alias them.
};

// One run of a kernel. As a TensorSink it fills the outputs in order, each with its declared
// type, and throws if the bytes do not fit that type and the shape.
class Call final : public TensorSink {
 public:
  explicit Call(TF_OpKernelContext* context) : context_(context) {}

  InputTensor Input(int index) const;
  // Both throw unless the input is a scalar. The bytes are owned: an output may alias them.
  Bytes StringInput(int index) const;
  int64_t Int64Input(int index) const;

  TF_DataType NextOutputType() const;
  int64_t output_bytes() const { return output_bytes_; }

  char* Allocate(const Shape& shape, int64_t bytes) override;
  void CopyStrings(const Shape& shape, Texts strings) override;
  // A scalar string, to be filled in.
  char* AllocateString(int64_t size);

 private:
  void Alias(const Shape& shape, const Bytes& bytes) override;
  void CheckNextOutput(const Shape& shape, int64_t bytes, bool is_string) const;
  char* AllocateOutput(const Shape& shape, int64_t bytes, bool is_string);

  TF_OpKernelContext* context_;
  int next_output_ = 0;
  int64_t output_bytes_ = 0;
};

struct OpDefinition {
  const char* name;
  std::vector<const char*> inputs;
  std::vector<const char*> outputs;
  std::vector<const char*> attributes;
};

namespace internal {

using Compute = std::function<void(Call&)>;
using Create = void* (*)(TF_OpKernelConstruction*);
void* CreateKernel(TF_OpKernelConstruction* context, Compute (*make)(const Attributes&));
void DeclareOp(const OpDefinition& definition, Create create);

}  // namespace internal

// Define one at namespace scope, in an `alwayslink` library. TensorFlow hears of it when
// registrar.cc is loaded.
template <typename Kernel>
class Registration {
 public:
  explicit Registration(const OpDefinition& definition) {
    internal::DeclareOp(definition, [](TF_OpKernelConstruction* context) {
      return internal::CreateKernel(context, [](const Attributes& attributes) -> internal::Compute {
        return
            [kernel = std::make_shared<Kernel>(attributes)](Call& call) { kernel->Compute(call); };
      });
    });
  }
};

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_OPS_KERNEL_H_
