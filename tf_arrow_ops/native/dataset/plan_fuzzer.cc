// The `columns` and `plan` attributes, each after its length. It opens no file.

#include <cstddef>
#include <cstdint>

#include "tf_arrow_ops/native/dataset/plan.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static_cast<void>(tf_arrow::Caught([&] {
    tf_arrow::UnmarkedReader input({reinterpret_cast<const char*>(data), size});
    const auto converter = tf_arrow::Converter::Read(input.String());
    tf_arrow::Schedule schedule;
    schedule.batches.emplace_back().rows = 1;
    tf_arrow::Plan::Read(input.String(), converter, schedule);
  }));
  return 0;
}
