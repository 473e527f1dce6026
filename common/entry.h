// The one shape of a call between Python and C++, either way: a record goes in, and a value or a
// Status comes back. Python's half is tf_ingest/_boundary.py.
//
//   TF_INGEST_ENTRY(s3e_size) {
//     uint64_t size = 0;
//     ThrowIfError(SizeOf(request["url"].string(), &size));
//     return size;
//   }

#ifndef COMMON_ENTRY_H_
#define COMMON_ENTRY_H_

#include <cstdint>

#include "common/export.h"
#include "common/status.h"
#include "common/value.h"

namespace tf_ingest {

// An encoded record: {value}, or {code, errno, message}. The caller frees `data`, which is null if
// memory ran out. It is not handed to a callback, where ctypes would swallow a KeyboardInterrupt.
struct Reply {
  char* data;
  int64_t size;
};

using EntryPoint = void (*)(const char* request, int64_t size, Reply* reply);

void Answer(Value (*handler)(const Value&), const char* request, int64_t size, Reply* reply);

// Calls a function that Python serves. Throws its failure as an Error.
Value Ask(EntryPoint entry, const Value& request);

}  // namespace tf_ingest

// Starts the definition of an exported function, whose body sees `request` and returns a Value.
#define TF_INGEST_ENTRY(name)                                                                \
  static ::tf_ingest::Value name##_handler(const ::tf_ingest::Value& request);               \
  TF_INGEST_EXPORT void name(const char* request, int64_t size, ::tf_ingest::Reply* reply) { \
    ::tf_ingest::Answer(name##_handler, request, size, reply);                               \
  }                                                                                          \
  static ::tf_ingest::Value name##_handler([[maybe_unused]] const ::tf_ingest::Value& request)

#endif  // COMMON_ENTRY_H_
