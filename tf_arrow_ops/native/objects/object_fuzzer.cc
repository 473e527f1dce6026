// Reads bytes as an object of either format, as a spec, and as the stream inside a stored table.
#include <cstddef>
#include <cstdint>
#include <string>

#include "tf_arrow_ops/native/objects/extract.h"

namespace tf_arrow::objects {
namespace {

volatile char sink;

void Touch(std::string_view bytes) {
  if (!bytes.empty()) sink = static_cast<char>(bytes.front() ^ bytes.back());
}

// Every accessor that the Python decoder would use on this row.
void Visit(const Document& document, Row row) {
  const Value value = document.At(row);
  sink = static_cast<char>(document.IsShared(row));
  if (value.kind() == Kind::kBool) sink = static_cast<char>(value.boolean());
  if (value.kind() == Kind::kInt) sink = static_cast<char>(value.integer());
  if (value.kind() == Kind::kFloat) sink = static_cast<char>(value.real() > 0);
  if (value.kind() == Kind::kTensor) Touch(document.TensorOf(value).data.view());
  if (value.kind() == Kind::kDict) document.Find(value, "a");
  if (HasItems(value.kind()) && value.items().size() > 0) {
    sink = static_cast<char>(value.items()[value.items().size() - 1]);
  }
  Touch(document.TextOf(value).value_or(""));
  document.Unwrap(row);
}

// The corpus keys each value by what to ask for: a digit, then a dtype. The digit is 0 for a sparse
// tensor, and otherwise one more than the ragged rank.
void ExtractEntries(const Document& document) {
  const Value root = document.At(kRoot);
  if (root.kind() != Kind::kDict) return;
  for (int64_t i = 0; i < std::min<int64_t>(root.items().size(), 8); i += 2) {
    const std::string key(document.TextOf(document.At(root.items()[i])).value_or(""));
    if (key.empty()) return;
    const int ragged_rank = (key[0] & 3) - 1;
    const Request request{
        "", {key}, key.substr(1), std::nullopt, std::max(ragged_rank, 0), ragged_rank < 0};
    Touch(Extract(document, {request})[0].bytes());
  }
}

// Throwing is slow under ASan, so an input is not offered to every reader.
void Fuzz(std::string_view input) {
  const Status outcome = Caught([&] {
    const Document document(Source{Bytes::Borrow(input), nullptr});
    if (!document.is_legacy()) CheckUncompressed(Bytes::Borrow(input));
    for (Row row = 0; row < std::min<int64_t>(document.rows(), 512); ++row) Visit(document, row);
    if (document.At(kRoot).kind() == Kind::kList) ParseRequests(input);
    ExtractEntries(document);
  });
  if (outcome.code() == Code::kInternal) __builtin_trap();  // An exception that is not ours.
}

}  // namespace
}  // namespace tf_arrow::objects

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  tf_arrow::objects::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
