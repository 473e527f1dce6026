#include <string_view>
#include <vector>

#include "tf_arrow_ops/native/objects/extract.h"
#include "tf_arrow_ops/native/ops/decode_event.h"
#include "tf_arrow_ops/native/ops/kernel.h"

namespace tf_arrow::objects {
namespace {

void Emit(const Dense& dense, TensorSink& sink) {
  if (!dense.type->is_string()) {
    return sink.AliasOrCopy(dense.shape, dense.stored.value_or(Bytes::Borrow(dense.gathered)));
  }
  std::vector<Text> strings;
  strings.reserve(dense.string_ends.size());
  int64_t start = 0;
  for (const int64_t end : dense.string_ends) {
    strings.emplace_back(dense.bytes().substr(start, end - start));
    start = end;
  }
  sink.CopyStrings(dense.shape, {strings.data(), static_cast<int64_t>(strings.size())});
}

class DecodeObject {
 public:
  explicit DecodeObject(const Attributes& attributes)
      : requests_(ParseRequests(attributes.String("spec"))) {}

  void Compute(Call& call) const {
    const DecodeEvent event(call);
    InContext("decode_object", [&] {
      const Document document(Source{call.StringInput(0), nullptr});
      for (const Dense& dense : Extract(document, requests_)) Emit(dense, call);
    });
    event.Finish("");
  }

 private:
  std::vector<Request> requests_;
};

const Registration<DecodeObject> kDecode({"TfIngestDecodeObject",
                                          {"data: string"},
                                          {"tensors: dtypes"},
                                          {"spec: string", "dtypes: list(type) >= 1"}});

}  // namespace
}  // namespace tf_arrow::objects
