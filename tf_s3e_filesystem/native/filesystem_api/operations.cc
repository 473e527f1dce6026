// The filesystem's operations, for Python's _operations.py and _writer.py.

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "common/entry.h"
#include "tf_s3e_filesystem/native/filesystem/lookup.h"
#include "tf_s3e_filesystem/native/filesystem/lost_writes.h"
#include "tf_s3e_filesystem/native/filesystem/transfer.h"
#include "tf_s3e_filesystem/native/filesystem/tree.h"
#include "tf_s3e_filesystem/native/filesystem/writer.h"
#include "tf_s3e_filesystem/native/runtime/runtime.h"
#include "tf_s3e_filesystem/native/store/attributes.h"
#include "tf_s3e_filesystem/native/store/commits.h"
#include "tf_s3e_filesystem/native/store/multipart_upload.h"

namespace s3e {
namespace {

using tf_ingest::Value;

template <typename Operation>
void At(const Value& request, Operation operation) {
  ThrowIfError(RunAt(request["url"].string(), operation));
}

template <typename Operation>
void AtFile(const Value& request, Operation operation) {
  At(request, [&](const Location& at) {
    return at.path.CanBeFile() ? operation(*at.store, at.path.Object()) : IsAFolder(at.path);
  });
}

// Five fields for each entry, each ending with a NUL: Python splits a text far faster than it
// decodes as many values.
Value Describe(const std::vector<Entry>& entries) {
  std::string text;
  for (const auto& [kind, object] : entries) {
    text += object.name.bucket + "/" + object.name.key + '\0' +
            (kind == Kind::kFolder ? 'd' : 'f') + '\0' + std::to_string(object.size) + '\0' +
            std::to_string(object.mtime_ns) + '\0' + object.etag + '\0';
  }
  return text;
}

Writer& WriterOf(const Value& request) { return *request["writer"].address<Writer>(); }

}  // namespace

TF_INGEST_ENTRY(s3e_stat) {
  Entry entry;
  At(request, [&](Location& at) { return StatAt(at, &entry); });
  return Describe({entry});
}

TF_INGEST_ENTRY(s3e_list) {
  Selection selection{request["recursive"].flag(), "",
                      static_cast<size_t>(request["enough"].integer(0))};
  for (const Value& path : request["landmarks"].list()) {
    selection.landmarks.push_back(path.string());
  }
  std::vector<Entry> entries;
  At(request,
     [&](const Location& at) { return ListFolder(*at.store, at.path, selection, &entries); });
  return Describe(entries);
}

TF_INGEST_ENTRY(s3e_has_kms_key) {
  ObjectInfo object;
  AtFile(request, [&](const ObjectStore& store, const ObjectName& name) {
    return store.Head(name, &object);
  });
  return HasEncryption(object.metadata);
}

TF_INGEST_ENTRY(s3e_would_get_kms_key) {
  bool would = false;
  At(request, [&](const Location& at) -> Status {
    MultipartUpload upload(at.store, at.path.Object());
    RETURN_IF_ERROR(upload.Start({}, {}, {}, /*may_relay=*/false));
    RETURN_IF_ERROR(upload.AddPart(Body::Of("x")));
    RETURN_IF_ERROR(upload.WaitForParts());
    would = upload.HasKmsKey();
    return Status();
  });
  return would;
}

TF_INGEST_ENTRY(s3e_commit) {
  AtFile(request, [&](const ObjectStore& store, const ObjectName& name) {
    return Commit(store, name, request["data"].string());
  });
  return {};
}

TF_INGEST_ENTRY(s3e_honours_conditions) {
  bool honours = false;
  At(request, [&](const Location& at) {
    return ProbeConditions(*at.store, at.path.bucket, at.path.Prefix(), &honours);
  });
  return honours;
}

TF_INGEST_ENTRY(s3e_make_folders) {
  At(request, [](const Location& at) { return MakeFolders(*at.store, at.path); });
  return {};
}

TF_INGEST_ENTRY(s3e_delete_file) {
  At(request, [](const Location& at) { return DeleteFile(*at.store, at.path); });
  return {};
}

TF_INGEST_ENTRY(s3e_delete_tree) {
  Undeleted undeleted;
  At(request, [&](const Location& at) { return DeleteTree(*at.store, at.path, &undeleted); });
  return {};
}

TF_INGEST_ENTRY(s3e_transfer) {
  Path target;
  ThrowIfError(ParsePath(request["target"].string(), &target));
  const auto transfer = request["delete_source"].flag() ? Rename : Copy;
  At(request, [&](const Location& at) { return transfer(at.store, at.path, target); });
  return {};
}

TF_INGEST_ENTRY(s3e_writer_open) {
  const WriteMode mode = request["append"].flag() ? WriteMode::kAppend : WriteMode::kReplace;
  std::unique_ptr<Writer> writer;
  At(request, [&](const Location& at) { return Writer::Open(at.store, at.path, mode, &writer); });
  return Value::Address(writer.release());
}

TF_INGEST_ENTRY(s3e_writer_write) {
  const auto size = static_cast<size_t>(request["size"].integer(0));
  ThrowIfError(WriterOf(request).Append({request["data"].address<const char>(), size}));
  return {};
}

TF_INGEST_ENTRY(s3e_writer_tell) { return WriterOf(request).Tell(); }

TF_INGEST_ENTRY(s3e_writer_flush) {
  ThrowIfError(WriterOf(request).Flush());
  return {};
}

TF_INGEST_ENTRY(s3e_writer_close) {
  ThrowIfError(WriterOf(request).Close());
  return {};
}

TF_INGEST_ENTRY(s3e_writer_abort) {
  WriterOf(request).Abort();
  return {};
}

TF_INGEST_EXPORT void s3e_writer_free(Writer* writer) { delete writer; }

TF_INGEST_EXPORT void s3e_report_lost_write(const char* cause) { ReportLostWrite(cause); }

TF_INGEST_ENTRY(s3e_any_write_was_lost) { return AnyWriteWasLost(); }

}  // namespace s3e
