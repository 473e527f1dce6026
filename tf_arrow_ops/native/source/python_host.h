// What only Python can do for a dataset: decode Parquet, export a table that is in memory, and read
// the schemes that only TensorFlow knows. Requests describe themselves, so any process that has
// imported tf_arrow_ops can answer them. The other half is `serve` in _library/binding.py.

#ifndef TF_ARROW_OPS_NATIVE_SOURCE_PYTHON_HOST_H_
#define TF_ARROW_OPS_NATIVE_SOURCE_PYTHON_HOST_H_

#include <cstdint>
#include <memory>
#include <string>

#include "common/entry.h"
#include "nanoarrow/nanoarrow.h"
#include "tf_arrow_ops/native/base/byte_source.h"

namespace tf_arrow {

// Null shuts the door before the interpreter exits, and waits for the calls that are inside:
// a thread that asks for the GIL later would be ended in the middle of its work.
void SetPythonHost(tf_ingest::EntryPoint host);
bool IsPythonExiting();

void WarnInPython(const std::string& message);

void ReadRangeInPython(const std::string& path, Range range, char* out);

// A record batch as a struct array. `bytes` is set to the size of its buffers.
std::shared_ptr<const ArrowArray> ReadBatchInPython(const tf_ingest::Value& file,
                                                    const tf_ingest::Value& batch, int64_t& bytes);

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_SOURCE_PYTHON_HOST_H_
