// Keeps a block on local disk, so that its memory can go to another.

#ifndef TF_S3E_FILESYSTEM_NATIVE_PREFETCH_MEMORY_SPILL_H_
#define TF_S3E_FILESYSTEM_NATIVE_PREFETCH_MEMORY_SPILL_H_

#include <cstdint>
#include <memory>
#include <mutex>

#include "tf_s3e_filesystem/native/base/read_options.h"
#include "tf_s3e_filesystem/native/prefetch/memory/block.h"

namespace s3e {

class SpillFile;

// Its bytes are in a file with no name, so even a killed process leaves nothing
// behind. Thread-safe.
class SpilledBlock {
 public:
  // Writes a complete block in the background. Null if spill_limit leaves no room.
  static std::shared_ptr<SpilledBlock> Spill(std::shared_ptr<const Block> block,
                                             const ReadOptions& options);

  SpilledBlock(std::shared_ptr<SpillFile> file, std::shared_ptr<const Block> block);
  ~SpilledBlock();

  // `from` counts from the block's start. False if the disk has lost the bytes.
  bool Read(uint64_t from, uint64_t length, char* out);

 private:
  void Write();

  const std::shared_ptr<SpillFile> file_;
  const uint64_t size_;
  const uint64_t position_;

  std::mutex mutex_;
  // Serves reads until the write has ended.
  std::shared_ptr<const Block> block_;
  bool written_ = false;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_PREFETCH_MEMORY_SPILL_H_
