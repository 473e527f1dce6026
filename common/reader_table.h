// How the Arrow ops read s3:// objects, since TensorFlow's C API cannot read a file.
//
// The S3 library exports TfIngestGetReaderTable. Every function is thread-safe and never throws.

#ifndef COMMON_READER_TABLE_H_
#define COMMON_READER_TABLE_H_

#include <cstddef>
#include <cstdint>

#include "common/export.h"
#include "common/loaded_library.h"

namespace tf_ingest {

// Filled in by a function that returns false.
struct RemoteError {
  int code;            // A TF_Code, never TF_OUT_OF_RANGE.
  char message[2048];  // Names the object, and ends with a zero.
};

// Bytes of one version of an object, to be put into the caller's memory.
struct RemoteRequest {
  const char* url;   // s3:// or s3e://.
  const char* etag;  // Empty takes any version of that size, and passes the disk cache by.
  uint64_t object_size;
  uint64_t offset;
  uint64_t length;  // The range lies inside the object.
  char* out;
  int64_t priority;  // Lower goes first, and equals in the order they came.

  // Called once, on any thread and possibly inside `fetch` or `cancel`, after the last write to
  // `out`. It must not wait. `code` is a tf_ingest::Code: kFailedPrecondition if the object has
  // been replaced, and kDataLoss only if bytes keep failing the store's checksum.
  void (*done)(void* context, int code, const char* message);
  void* context;
};

struct RemoteVersion {
  uint64_t size;
  char etag[256];  // Ends with a zero.
};

struct ReaderTable {
  // Queues a request, whose strings it copies, and returns its number without waiting. The S3 core
  // splits it over connections, retries, hedges, and uses and fills the disk cache. It tells the
  // tracer of requests and cache hits; reads and stalls are the caller's to tell. Ctrl-C does not
  // end it. If the environment has changed it enters Python, so hold no lock that Python waits for.
  uint64_t (*fetch)(const RemoteRequest* request);
  // Ends a request soon, with kCancelled. Does not wait, and is harmless once it is done.
  void (*cancel)(uint64_t number);

  // Waits for one request.
  bool (*version)(const char* url, RemoteVersion* version, RemoteError* error);

  // Counts memory that the caller reads ahead into against `memory_limit`. A refusal means that it
  // should read no further ahead. `needed` is never refused.
  bool (*reserve)(uint64_t bytes, bool needed);
  void (*release)(uint64_t bytes);

  // Whether Ctrl-C should end a wait of this thread that began at `since_ns` of steady_clock. Poll
  // it, and fail with kCancelled: Python then raises KeyboardInterrupt.
  bool (*interrupted)(int64_t since_ns);
};

}  // namespace tf_ingest

TF_INGEST_EXPORT const tf_ingest::ReaderTable* TfIngestGetReaderTable();

namespace tf_ingest {

// Null until tf_s3e_filesystem is imported. Takes the loader's lock, so keep a result.
inline const ReaderTable* FindReaderTable() {
  void* get = FindInLoadedLibrary("libtf_s3e.so", "TfIngestGetReaderTable");
  return get != nullptr ? reinterpret_cast<decltype(&TfIngestGetReaderTable)>(get)() : nullptr;
}

}  // namespace tf_ingest

#endif  // COMMON_READER_TABLE_H_
