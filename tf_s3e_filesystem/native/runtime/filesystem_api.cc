// The filesystem's operations for Python's _operations.py and _writer.py. Each function that
// returns an int returns a Code.

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "common/export.h"
#include "tf_s3e_filesystem/native/filesystem/lookup.h"
#include "tf_s3e_filesystem/native/filesystem/transfer.h"
#include "tf_s3e_filesystem/native/filesystem/tree.h"
#include "tf_s3e_filesystem/native/filesystem/writer.h"
#include "tf_s3e_filesystem/native/runtime/last_error.h"
#include "tf_s3e_filesystem/native/runtime/runtime.h"

namespace s3e {
namespace {

template <typename Operation>
int At(const char* url, Operation operation) {
  return ReturnCode(Caught([&] { return RunAt(url, operation); }));
}

// A line of "KIND SIZE MTIME BUCKET/KEY" for each entry, ending with a NUL. They are not handed to
// a callback, because ctypes would swallow a KeyboardInterrupt in one.
thread_local std::string entries_text;

void Keep(const std::vector<Entry>& entries, const char** text, size_t* size) {
  entries_text = std::string();
  for (const auto& [kind, object] : entries) {
    entries_text += (kind == Kind::kFolder ? "d " : "f ") + std::to_string(object.size) + " " +
                    std::to_string(object.mtime_ns) + " " + object.name.bucket + "/" +
                    object.name.key + '\0';
  }
  *text = entries_text.data();
  *size = entries_text.size();
}

}  // namespace

// `*text` lasts until this thread's next s3e_stat or s3e_list.
TF_INGEST_EXPORT int s3e_stat(const char* url, const char** text, size_t* size) {
  return At(url, [&](Location& at) {
    Entry entry;
    RETURN_IF_ERROR(StatAt(at, &entry));
    Keep({entry}, text, size);
    return Status();
  });
}

TF_INGEST_EXPORT int s3e_list(const char* url, bool recursive, const char** text, size_t* size) {
  return At(url, [&](const Location& at) {
    std::vector<Entry> entries;
    RETURN_IF_ERROR(ListFolder(*at.store, at.path, recursive, &entries));
    Keep(entries, text, size);
    return Status();
  });
}

TF_INGEST_EXPORT int s3e_make_folders(const char* url) {
  return At(url, [](const Location& at) { return MakeFolders(*at.store, at.path); });
}

TF_INGEST_EXPORT int s3e_delete_file(const char* url) {
  return At(url, [](const Location& at) { return DeleteFile(*at.store, at.path); });
}

TF_INGEST_EXPORT int s3e_delete_tree(const char* url) {
  Undeleted undeleted;
  return At(url, [&](const Location& at) { return DeleteTree(*at.store, at.path, &undeleted); });
}

TF_INGEST_EXPORT int s3e_transfer(const char* source, const char* target, bool delete_source) {
  return At(source, [&](const Location& at) {
    Path to;
    RETURN_IF_ERROR(ParsePath(target, &to));
    return (delete_source ? Rename : Copy)(at.store, at.path, to);
  });
}

TF_INGEST_EXPORT int s3e_writer_open(const char* url, bool append, Writer** writer) {
  return At(url, [&](const Location& at) {
    std::unique_ptr<Writer> opened;
    RETURN_IF_ERROR(Writer::Open(at.store, at.path,
                                 append ? WriteMode::kAppend : WriteMode::kReplace, &opened));
    *writer = opened.release();
    return Status();
  });
}

TF_INGEST_EXPORT int s3e_writer_write(Writer* writer, const char* bytes, size_t size) {
  return ReturnCode(Caught([&] { return writer->Append({bytes, size}); }));
}

TF_INGEST_EXPORT uint64_t s3e_writer_tell(const Writer* writer) { return writer->Tell(); }

TF_INGEST_EXPORT int s3e_writer_flush(Writer* writer) {
  return ReturnCode(Caught([&] { return writer->Flush(); }));
}

TF_INGEST_EXPORT int s3e_writer_close(Writer* writer) {
  return ReturnCode(Caught([&] { return writer->Close(); }));
}

TF_INGEST_EXPORT void s3e_writer_abort(Writer* writer) { writer->Abort(); }

TF_INGEST_EXPORT void s3e_writer_free(Writer* writer) { delete writer; }

}  // namespace s3e
