// One entry of the disk cache: a chunk's bytes, then checksums of its whole key, ETag included, and
// of each piece of the bytes. So a part of a chunk can be checked without reading the rest.
// The file may lack pieces, and gain them later.

#ifndef TF_S3E_FILESYSTEM_NATIVE_CACHE_CHUNK_FILE_H_
#define TF_S3E_FILESYSTEM_NATIVE_CACHE_CHUNK_FILE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "tf_s3e_filesystem/native/base/descriptor.h"

namespace s3e {

struct ChunkKey {
  // Tells the object from all others: its endpoint, bucket and key.
  std::string object;
  std::string etag;
  uint64_t offset = 0;
};

// Whole pieces of a chunk.
struct ChunkPart {
  size_t chunk_size;
  size_t from;
  std::string_view bytes;
};

// Thread-safe.
class ChunkFile {
 public:
  using Checksums = std::array<uint64_t, 16>;

  static size_t SizeOnDisk(size_t size);
  // Of all pieces but the last.
  static size_t PieceSize(size_t chunk_size);
  // To an empty file.
  static bool Write(const Descriptor& file, const ChunkKey& key, const ChunkPart& part);
  // Null unless `file` was written with this key and size.
  static std::shared_ptr<const ChunkFile> Open(Descriptor file, const ChunkKey& key, size_t size);

  ChunkFile(Descriptor file, size_t size, const Checksums& checksums)
      : file_(std::move(file)), size_(size), checksums_(checksums) {}

  const Descriptor& file() const { return file_; }

  // To a file that is open for writing. What is torn by another writer or a crash fails its check.
  bool Add(const ChunkPart& part) const;
  // Whether the piece with this byte was there at Open.
  bool Has(size_t at) const { return checksums_[at / PieceSize(size_)] != 0; }

  // Bytes `from` up to `to`. False if they are missing or damaged,
  // which may leave anything in `out`.
  bool Read(size_t from, size_t to, char* out) const;

 private:
  bool ReadPieces(size_t begin, size_t end, char* out) const;

  const Descriptor file_;
  const size_t size_;
  const Checksums checksums_;
};

}  // namespace s3e

#endif  // TF_S3E_FILESYSTEM_NATIVE_CACHE_CHUNK_FILE_H_
