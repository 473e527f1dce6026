// Decodes any bytes as a value, as from the attribute of a stored graph, and encodes it again.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "common/status.h"
#include "common/value.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  std::optional<tf_ingest::Value> value;
  try {
    value = tf_ingest::Value::Decode(bytes);
  } catch (const tf_ingest::Error&) {
    return 0;
  }
  if (value->Encode() != bytes) __builtin_trap();
  return 0;
}
