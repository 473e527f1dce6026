// The entry point that TensorFlow looks for in a filesystem plugin.

#include <atomic>
#include <cstdlib>
#include <cstring>

#include "common/entry.h"
#include "common/export.h"
#include "tf_s3e_filesystem/native/plugin/reporting.h"
#include "tf_s3e_filesystem/native/plugin/tables.h"

namespace s3e {
namespace {

std::atomic<bool> offer_s3{true};

// TensorFlow frees each table after it has copied it.
template <typename Table>
Table* Allocated(const Table& table) {
  // Releases before 2.22 have more slots under the same ABI number, and copy that many bytes.
  constexpr size_t kSpareBytes = 32 * sizeof(void*);
  void* memory = std::calloc(1, sizeof table + kSpareBytes);
  return static_cast<Table*>(std::memcpy(memory, &table, sizeof table));
}

void Describe(const char* scheme, TF_FilesystemPluginOps* ops) {
  TF_FilesystemOps table{};
  // The state is the process's, so there is none to set up or to tear down.
  table.init = [](TF_Filesystem*, TF_Status* status) {
    plugin_api.TF_SetStatus(status, TF_OK, "");
  };
  table.cleanup = [](TF_Filesystem*) {};
  AddOpenFunctions(&table);
  AddPathFunctions(&table);

  TF_SetFilesystemVersionMetadata(ops);
  ops->scheme = strdup(scheme);
  ops->filesystem_ops = Allocated(table);
  ops->random_access_file_ops = Allocated(RandomAccessFileTable());
  ops->writable_file_ops = Allocated(WritableFileTable());
  ops->read_only_memory_region_ops = Allocated(MemoryRegionTable());
}

}  // namespace
}  // namespace s3e

// Comes before TF_InitPlugin, which has no way to fail. `offer_s3` is false where another plugin
// owns that scheme.
TF_INGEST_ENTRY(s3e_prepare_plugin) {
  s3e::offer_s3 = request["offer_s3"].flag();
  if (const char* missing = s3e::plugin_api.Resolve()) {
    throw tf_ingest::Error(s3e::Code::kUnimplemented,
                           std::string("TensorFlow's C interface lacks ") + missing);
  }
  return {};
}

TF_INGEST_EXPORT void TF_InitPlugin(TF_FilesystemPluginInfo* info) {
  info->plugin_memory_allocate = std::malloc;
  info->plugin_memory_free = std::free;
  info->ops = static_cast<TF_FilesystemPluginOps*>(std::calloc(2, sizeof *info->ops));
  info->num_schemes = 0;
  if (s3e::plugin_api.Resolve() != nullptr) return;
  s3e::Describe("s3e", &info->ops[info->num_schemes++]);
  if (s3e::offer_s3) s3e::Describe("s3", &info->ops[info->num_schemes++]);
}
