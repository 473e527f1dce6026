#include "tf_s3e_filesystem/native/cache/chunk_file.h"

#include <aws/checksums/xxhash.h>

#include <algorithm>
#include <cstring>

#include "tf_s3e_filesystem/native/base/crt.h"
#include "xxhash.h"

namespace s3e {
namespace {

// Part of the key's checksum, so another format's entries are misses.
constexpr uint64_t kFormatVersion = 2;

// Follows the chunk's bytes, which so stay aligned with the page cache.
struct Trailer {
  XXH128_hash_t key;
  ChunkFile::Checksums pieces;
};

XXH128_hash_t KeyHash(const ChunkKey& key, size_t size) {
  const std::string text =
      key.object + '\0' + key.etag + '\0' + std::to_string(key.offset) + '+' + std::to_string(size);
  return XXH3_128bits_withSeed(text.data(), text.size(), kFormatVersion);
}

// The CRT's XXH3 uses the widest vectors that the processor has, which ours is not built for.
uint64_t Checksum(const char* data, size_t size) {
  CrtAllocator();  // Starts the CRT.
  uint64_t checksum = 0;
  aws_byte_buf result = aws_byte_buf_from_empty_array(&checksum, sizeof(checksum));
  aws_xxhash3_64_compute(0, aws_byte_cursor_from_array(data, size), &result);
  return checksum;
}

bool ReadExactly(const Descriptor& file, size_t offset, size_t size, void* out) {
  return pread(file.get(), out, size, static_cast<off_t>(offset)) == static_cast<ssize_t>(size);
}

bool WriteExactly(const Descriptor& file, size_t offset, size_t size, const void* data) {
  return pwrite(file.get(), data, size, static_cast<off_t>(offset)) == static_cast<ssize_t>(size);
}

// The bytes come first, so that a checksum never stands for a piece that is not there yet.
bool WritePieces(const Descriptor& file, const ChunkPart& part, Trailer* trailer) {
  const size_t piece = ChunkFile::PieceSize(part.chunk_size);
  for (size_t at = 0; at < part.bytes.size(); at += piece) {
    const std::string_view bytes = part.bytes.substr(at, piece);
    trailer->pieces[(part.from + at) / piece] = Checksum(bytes.data(), bytes.size());
  }
  return WriteExactly(file, part.from, part.bytes.size(), part.bytes.data());
}

}  // namespace

size_t ChunkFile::PieceSize(size_t chunk_size) {
  constexpr size_t kPieces = std::tuple_size_v<Checksums>;
  return std::max(size_t{64} << 10, (chunk_size + kPieces - 1) / kPieces);
}

size_t ChunkFile::SizeOnDisk(size_t size) { return size + sizeof(Trailer); }

bool ChunkFile::Write(const Descriptor& file, const ChunkKey& key, const ChunkPart& part) {
  Trailer trailer = {KeyHash(key, part.chunk_size), {}};
  return WritePieces(file, part, &trailer) &&
         WriteExactly(file, part.chunk_size, sizeof(trailer), &trailer);
}

bool ChunkFile::Add(const ChunkPart& part) const {
  const size_t piece = PieceSize(size_);
  const size_t first = part.from / piece;
  const size_t count = (part.bytes.size() + piece - 1) / piece;
  Trailer trailer = {};
  return WritePieces(file_, part, &trailer) &&
         WriteExactly(file_, size_ + offsetof(Trailer, pieces) + first * sizeof(uint64_t),
                      count * sizeof(uint64_t), &trailer.pieces[first]);
}

std::shared_ptr<const ChunkFile> ChunkFile::Open(Descriptor file, const ChunkKey& key,
                                                 size_t size) {
  Trailer trailer = {};
  if (!file.valid() || !ReadExactly(file, size, sizeof(trailer), &trailer) ||
      XXH128_isEqual(trailer.key, KeyHash(key, size)) == 0) {
    return nullptr;
  }
  return std::make_shared<ChunkFile>(std::move(file), size, trailer.pieces);
}

bool ChunkFile::Read(size_t from, size_t to, char* out) const {
  const size_t piece = PieceSize(size_);
  const size_t end_of_whole = to == size_ ? size_ : to - to % piece;
  for (size_t at = from; at < to;) {
    if (at % piece == 0 && at < end_of_whole) {
      if (!ReadPieces(at, end_of_whole, out + (at - from))) return false;
      at = end_of_whole;
    } else {
      const size_t begin = at - at % piece;
      const size_t end = std::min(begin + piece, size_);
      const std::unique_ptr<char[]> whole(new char[piece]);
      if (!ReadPieces(begin, end, whole.get())) return false;
      std::memcpy(out + (at - from), &whole[at - begin], std::min(end, to) - at);
      at = end;
    }
  }
  return true;
}

bool ChunkFile::ReadPieces(size_t begin, size_t end, char* out) const {
  if (!ReadExactly(file_, begin, end - begin, out)) return false;
  const size_t piece = PieceSize(size_);
  for (size_t at = begin; at < end; at += piece) {
    if (Checksum(out + (at - begin), std::min(piece, end - at)) != checksums_[at / piece]) {
      return false;
    }
  }
  return true;
}

}  // namespace s3e
