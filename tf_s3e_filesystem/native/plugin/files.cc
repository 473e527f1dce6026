// TensorFlow's three kinds of open file.

#include <cstdlib>
#include <memory>
#include <string>
#include <utility>

#include "tf_s3e_filesystem/native/filesystem/lookup.h"
#include "tf_s3e_filesystem/native/filesystem/open_files.h"
#include "tf_s3e_filesystem/native/filesystem/writer.h"
#include "tf_s3e_filesystem/native/plugin/reporting.h"
#include "tf_s3e_filesystem/native/plugin/tables.h"

namespace s3e {
namespace {

struct Readable {
  std::string url;
  std::unique_ptr<Reader> reader;
};

Readable* ReadableOf(const TF_RandomAccessFile* file) {
  return static_cast<Readable*>(file->plugin_file);
}

Writer* WriterOf(const TF_WritableFile* file) { return static_cast<Writer*>(file->plugin_file); }

struct Region {
  // TensorFlow makes tensors of regions, and demands this of their memory.
  static constexpr size_t kAlignment = 64;

  std::unique_ptr<char, decltype(&std::free)> bytes{nullptr, std::free};
  uint64_t size = 0;
};

Region* RegionOf(const TF_ReadOnlyMemoryRegion* region) {
  return static_cast<Region*>(region->plugin_memory_region);
}

void OpenReadable(const TF_Filesystem*, const char* url, TF_RandomAccessFile* file,
                  TF_Status* status) {
  Report(status, [&] {
    auto readable = std::make_unique<Readable>(Readable{url, nullptr});
    RETURN_IF_ERROR(OpenForReading(url, &readable->reader));
    file->plugin_file = readable.release();
    return Status();
  });
}

// A file that this process has yet to flush is empty, and an empty object may mark a folder.
Status ReadAsFile(const Readable& file, uint64_t offset, size_t size, char* out, size_t* read) {
  Status status = file.reader->Read(offset, size, out, read);
  if (status.code() == Code::kNotFound && AnyUnstoredFile()) {
    return RunAt(file.url, [&](const Location& at) {
      return UnstoredFiles(*at.store, {at.path.bucket, at.path.key}).empty() ? status : Status();
    });
  }
  if (!status.ok() || offset > 0 || size == 0 || *read > 0) return status;
  return RunAt(file.url, [](const Location& at) {
    bool is_folder = false;
    const Status listed = IsFolder(*at.store, at.path, &is_folder);
    if (listed.code() != Code::kPermissionDenied) RETURN_IF_ERROR(listed);
    return is_folder ? IsAFolder(at.path) : Status();
  });
}

int64_t Read(const TF_RandomAccessFile* file, uint64_t offset, size_t size, char* out,
             TF_Status* status) {
  size_t read = 0;
  if (!Report(status, [&] { return ReadAsFile(*ReadableOf(file), offset, size, out, &read); }))
    return -1;
  if (read < size)
    plugin_api.TF_SetStatus(status, TF_OUT_OF_RANGE, "Read past the end of the file");
  return static_cast<int64_t>(read);
}

template <WriteMode kMode>
void OpenWritable(const TF_Filesystem*, const char* url, TF_WritableFile* file, TF_Status* status) {
  std::unique_ptr<Writer> writer;
  ReportAt(url, status,
           [&](const Location& at) { return Writer::Open(at.store, at.path, kMode, &writer); });
  file->plugin_file = writer.release();
}

void Flush(const TF_WritableFile* file, TF_Status* status) {
  Report(status, [&] { return WriterOf(file)->Flush(); });
}

Status LoadRegion(const std::string& url, Region* region) {
  std::unique_ptr<Reader> reader;
  RETURN_IF_ERROR(OpenForReading(url, &reader));
  ObjectVersion version;
  RETURN_IF_ERROR(reader->GetVersion(&version));
  if (version.size == 0) return {Code::kInvalidArgument, url + " is empty"};
  void* bytes = nullptr;
  if (posix_memalign(&bytes, Region::kAlignment, version.size) != 0) {
    return {Code::kResourceExhausted,
            url + ": no memory for its " + std::to_string(version.size) + " bytes"};
  }
  region->bytes.reset(static_cast<char*>(bytes));
  return reader->Read(0, version.size, region->bytes.get(), &region->size);
}

void OpenRegion(const TF_Filesystem*, const char* url, TF_ReadOnlyMemoryRegion* out,
                TF_Status* status) {
  Report(status, [&] {
    auto region = std::make_unique<Region>();
    RETURN_IF_ERROR(LoadRegion(url, region.get()));
    out->plugin_memory_region = region.release();
    return Status();
  });
}

}  // namespace

TF_RandomAccessFileOps RandomAccessFileTable() {
  TF_RandomAccessFileOps table{};
  table.cleanup = [](TF_RandomAccessFile* file) { delete ReadableOf(file); };
  table.read = Read;
  return table;
}

TF_WritableFileOps WritableFileTable() {
  TF_WritableFileOps table{};
  table.cleanup = [](TF_WritableFile* file) {
    const CallScope call;
    delete WriterOf(file);
  };
  table.append = [](const TF_WritableFile* file, const char* bytes, size_t size,
                    TF_Status* status) {
    Report(status, [&] { return WriterOf(file)->Append({bytes, size}); });
  };
  table.tell = [](const TF_WritableFile* file, TF_Status* status) {
    plugin_api.TF_SetStatus(status, TF_OK, "");
    return static_cast<int64_t>(WriterOf(file)->Tell());
  };
  table.flush = Flush;
  table.sync = Flush;
  table.close = [](const TF_WritableFile* file, TF_Status* status) {
    Report(status, [&] { return WriterOf(file)->Close(); });
  };
  return table;
}

TF_ReadOnlyMemoryRegionOps MemoryRegionTable() {
  TF_ReadOnlyMemoryRegionOps table{};
  table.cleanup = [](TF_ReadOnlyMemoryRegion* region) { delete RegionOf(region); };
  table.data = [](const TF_ReadOnlyMemoryRegion* region) -> const void* {
    return RegionOf(region)->bytes.get();
  };
  table.length = [](const TF_ReadOnlyMemoryRegion* region) { return RegionOf(region)->size; };
  return table;
}

void AddOpenFunctions(TF_FilesystemOps* table) {
  table->new_random_access_file = OpenReadable;
  table->new_writable_file = OpenWritable<WriteMode::kCreate>;
  table->new_appendable_file = OpenWritable<WriteMode::kAppend>;
  table->new_read_only_memory_region_from_file = OpenRegion;
}

}  // namespace s3e
