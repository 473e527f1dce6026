// Whatever has happened to an entry's file, reading it gives the bytes that were stored or a miss.
//
// The input is a list of damages, each a position of three bytes and a byte to put there. A lone
// byte at the end cuts the file short.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <string>

#include "tf_s3e_filesystem/native/cache/chunk_file.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  constexpr size_t kSize = 150000;
  static const std::string kBytes(kSize, 'x');
  const s3e::ChunkKey key{"object", "etag", 0};
  const size_t file_size = s3e::ChunkFile::SizeOnDisk(kSize);

  s3e::Descriptor file(memfd_create("chunk", MFD_CLOEXEC));
  if (!s3e::ChunkFile::Write(file, key, {kSize, 0, kBytes})) std::abort();
  for (; size >= 4; data += 4, size -= 4) {
    // Counted from the end, where the trailer is.
    const size_t back = (data[0] | data[1] << 8 | data[2] << 16) % file_size;
    if (pwrite(file.get(), data + 3, 1, static_cast<off_t>(file_size - 1 - back)) != 1)
      std::abort();
  }
  if (size == 1 && ftruncate(file.get(), static_cast<off_t>(file_size - data[0])) != 0)
    std::abort();

  const auto chunk = s3e::ChunkFile::Open(std::move(file), key, kSize);
  for (size_t from = 0; chunk && from < kSize; from += 50000) {
    std::string found(50000, '?');
    if (chunk->Read(from, from + found.size(), found.data()) &&
        found != kBytes.substr(from, found.size())) {
      std::abort();
    }
  }
  return 0;
}
