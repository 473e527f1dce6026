#include "tf_arrow_ops/native/convert/packed_rows.h"

#include <emmintrin.h>

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "tf_arrow_ops/native/convert/leaves.h"

namespace tf_arrow {
namespace {

constexpr int64_t kBlockRows = 64;
constexpr int64_t kLineBytes = 64;

// Calls `body` with the size as a constant, so that each copy is one instruction.
template <typename Body>
void WithSize(int64_t bytes, const Body& body) {
  switch (bytes) {
    case 1:
      return body(std::integral_constant<size_t, 1>());
    case 2:
      return body(std::integral_constant<size_t, 2>());
    case 4:
      return body(std::integral_constant<size_t, 4>());
    case 8:
      return body(std::integral_constant<size_t, 8>());
    default:
      return body(std::integral_constant<size_t, sizeof(Text)>());
  }
}

// Packed rows are not read until long afterwards, and this spares loading what they overwrite.
// `to` is aligned. Other threads see the bytes after an _mm_sfence.
void CopyPastCaches(const char* from, int64_t bytes, char* to) {
  int64_t at = 0;
  for (; at + int64_t{sizeof(__m128i)} <= bytes; at += sizeof(__m128i)) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + at), Load<__m128i>(from + at));
  }
  std::memcpy(to + at, from + at, bytes - at);
}

}  // namespace

void RowLayout::Add(int64_t element_bytes) {
  cells.push_back(
      {row_bytes, element_bytes == 0 ? int64_t{sizeof(Text)} : element_bytes, element_bytes == 0});
  row_bytes += cells.back().bytes;
}

RowPacker::RowPacker(const RowLayout& layout) : layout_(layout) {}

char* RowPacker::Allocate(const Shape& shape, int64_t /*bytes*/) {
  if (columns_.empty()) scratch_.resize(layout_.row_bytes * shape[0]);
  char* column = scratch_.data() + layout_.cells[columns_.size()].offset * shape[0];
  columns_.push_back(column);
  return column;
}

void RowPacker::Alias(const Shape& shape, const Bytes& bytes) {
  Allocate(shape, 0);
  columns_.back() = bytes.data;
}

void RowPacker::CopyStrings(const Shape& shape, Texts strings) {
  std::memcpy(Allocate(shape, 0), strings.data, strings.count * sizeof(Text));
  points_outside_ = points_outside_ || !AreInline(strings);
}

void RowPacker::Flush(int64_t rows, char* out) {
  const int64_t stride = layout_.row_bytes;
  block_.resize(kBlockRows * stride);
  for (int64_t first = 0; first < rows; first += kBlockRows) {
    const int64_t count = std::min(kBlockRows, rows - first);
    for (size_t i = 0; i < columns_.size(); ++i) {
      WithSize(layout_.cells[i].bytes, [&, step = stride, rows_here = count](auto size) {
        const char* from = columns_[i] + first * size;
        char* to = block_.data() + layout_.cells[i].offset;
        // The columns are more streams than the processor follows by itself.
        const auto next = reinterpret_cast<uintptr_t>(from) + kBlockRows * size;
        for (size_t at = 0; at < kBlockRows * size; at += kLineBytes) {
          __builtin_prefetch(reinterpret_cast<const void*>(next + at), 0, 2);
        }
#pragma GCC unroll 8
        for (int64_t row = 0; row < rows_here; ++row)
          std::memcpy(to + row * step, from + row * size, size);
      });
    }
    CopyPastCaches(block_.data(), count * stride, out + first * stride);
  }
  _mm_sfence();
  columns_.clear();
}

UnpackedRows::UnpackedRows(const RowLayout& layout, const std::vector<Rows>& rows,
                           Allowance& allowance)
    : layout_(layout), allowance_(allowance) {
  const int64_t stride = layout.row_bytes;
  for (const Rows& some : rows) count_ += some.count;
  allowance.Spend(Multiply(count_, stride));
  std::vector<const char*> sources;
  sources.reserve(count_);
  for (const Rows& some : rows) {
    const char* row = some.chunk->packed.data + some.start * stride;
    for (int64_t i = 0; i < some.count; ++i) sources.push_back(row + i * stride);
  }
  // Each row misses the cache. Those of the next block are asked for while this one is turned.
  int64_t asked = 0;
  const auto ask_for = [&](int64_t more) {
    for (const int64_t end = std::min(asked + more, count_); asked < end; ++asked) {
      const char* row = sources[asked];
      for (int64_t at = 0; at < stride; at += kLineBytes) __builtin_prefetch(row + at, 0, 2);
      __builtin_prefetch(row + stride - 1, 0, 2);
    }
  };
  const auto rows_a_cell = static_cast<int64_t>(kBlockRows / layout.cells.size() + 1);
  ask_for(kBlockRows);
  std::vector<char> block(kBlockRows * stride);
  columns_ = MakeBytes(count_ * stride, 0, [&](char* out) {
    for (int64_t first = 0; first < count_; first += kBlockRows) {
      const int64_t count = std::min(kBlockRows, count_ - first);
      for (int64_t row = 0; row < count; ++row) {
        std::memcpy(block.data() + row * stride, sources[first + row], stride);
      }
      for (const RowLayout::Cell& cell : layout.cells) {
        ask_for(std::min(rows_a_cell, first + 2 * kBlockRows - asked));
        WithSize(cell.bytes, [&, step = stride, rows_here = count](auto size) {
          const char* from = block.data() + cell.offset;
          char* to = out + cell.offset * count_ + first * size;
#pragma GCC unroll 8
          for (int64_t row = 0; row < rows_here; ++row)
            std::memcpy(to + row * size, from + row * step, size);
        });
      }
    }
  });
}

void UnpackedRows::Write(size_t cell, TensorSink& sink) {
  const auto [offset, bytes, is_string] = layout_.cells[cell];
  const char* values = columns_.data + offset * count_;
  if (!is_string) return sink.AliasOrCopy({count_}, {values, count_ * bytes, nullptr});
  SpendOnText({values, count_}, allowance_);
  sink.CopyStrings({count_}, {values, count_});
}

}  // namespace tf_arrow
