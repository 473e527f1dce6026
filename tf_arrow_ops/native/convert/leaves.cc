#include "tf_arrow_ops/native/convert/leaves.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "tf_arrow_ops/native/ipc/array_access.h"

namespace tf_arrow {
namespace {

const char* BufferOf(const Run& run, int64_t index) {
  return static_cast<const char*>(run.array->buffers[index]);
}

// A decimal is a little-endian two's-complement integer, divided by ten to the scale.
double DecimalAt(const char* bytes, int64_t width, long double divisor) {
  long double value = 0;
  if (width <= 8) {
    value = IntegerAt(bytes, width, 0);
  } else {
    const int64_t limbs = width / 8;
    const bool negative = Load<int64_t>(bytes, limbs - 1) < 0;
    for (int64_t i = limbs - 1; i >= 0; --i) {
      const auto limb = Load<uint64_t>(bytes, i);
      value = value * 0x1p64L + (negative ? ~limb : limb);
    }
    if (negative) value = -(value + 1);
  }
  // Where both are exact as doubles, one division of doubles rounds correctly.
  if (std::fabs(value) <= 0x1p53L && divisor >= 1 && divisor <= 1e22L) {
    return static_cast<double>(value) / static_cast<double>(divisor);
  }
  return static_cast<double>(value / divisor);
}

// Any 15 significant digits come back from a double, and so does any integer up to 2^53.
bool KeepsItsDigits(const char* bytes, int64_t width, int32_t scale) {
  constexpr uint64_t kSixteenDigits = 1'000'000'000'000'000;
  const bool negative = Load<int8_t>(bytes, width - 1) < 0;
  std::array<uint64_t, 4> limbs;
  limbs.fill(negative ? ~uint64_t{0} : 0);
  std::memcpy(limbs.data(), bytes, width);
  for (size_t i = 0, carry = 1; negative && i < limbs.size(); ++i) {
    limbs[i] = ~limbs[i] + carry;
    carry = carry != 0 && limbs[i] == 0 ? 1 : 0;
  }
  const auto is_below = [&](uint64_t limit) {
    return (limbs[1] | limbs[2] | limbs[3]) == 0 && limbs[0] < limit;
  };
  if (scale == 0 && is_below((uint64_t{1} << 53) + 1)) return true;
  while (!is_below(kSixteenDigits)) {
    unsigned __int128 rest = 0;
    for (auto limb = limbs.rbegin(); limb != limbs.rend(); ++limb) {
      rest = rest << 64 | *limb;
      *limb = static_cast<uint64_t>(rest / 10);
      rest %= 10;
    }
    if (rest != 0) return false;
  }
  return true;
}

void CopyDecimals(const Run& run, char* out) {
  const int64_t width = run.field->width;
  const long double divisor = std::pow(10.0L, run.field->scale);
  for (int64_t i = 0; i < run.count; ++i) {
    const char* stored = BufferOf(run, 1) + (run.first() + i) * width;
    if (!KeepsItsDigits(stored, width, run.field->scale)) {
      Fail(Code::kInvalidArgument, run.chunk->origin, ": a decimal in ", Quoted(run.field->name),
           " has more digits than float64 keeps; pass types={NAME: pa.string()}, or pa.float64() "
           "to round it");
    }
    const double value = DecimalAt(stored, width, divisor);
    std::memcpy(out + i * sizeof(value), &value, sizeof(value));
  }
}

void CopyBools(const Run& run, char* out) {
  const char* bits = BufferOf(run, 1);
  const int64_t first = run.first();
  for (int64_t i = 0; i < run.count; ++i) out[i] = BitAt(bits, first + i) ? 1 : 0;
}

void CopyNumbers(const Run& run, int64_t width, char* out) {
  const char* values = BufferOf(run, 1) + run.first() * width;
  const int64_t bytes = run.count * width;
  // Shuffled rows come one at a time, and a copy of constant size is a single instruction.
  if (bytes == 4) {
    std::memcpy(out, values, 4);
  } else if (bytes == 8) {
    std::memcpy(out, values, 8);
  } else {
    std::memcpy(out, values, bytes);
  }
}

template <typename Offset>
void ListStrings(const Run& run, std::string_view* out) {
  const char* offsets = BufferOf(run, 1);
  const char* text = BufferOf(run, 2);
  for (int64_t at = run.first(), end = at + run.count; at < end; ++at) {
    const auto from = Load<Offset>(offsets, at);
    *out++ = std::string_view(text + from, Load<Offset>(offsets, at + 1) - from);
  }
}

void ListStrings(const Run& run, std::string_view* out) {
  const int64_t width = run.field->width;
  const Layout layout = run.field->layout;
  if (layout == Layout::kBytes) {
    return width == 4 ? ListStrings<int32_t>(run, out) : ListStrings<int64_t>(run, out);
  }
  const char* slot = BufferOf(run, 1) + run.first() * width;
  for (const std::string_view* end = out + run.count; out != end; ++out, slot += width) {
    if (layout == Layout::kFixedBytes) {
      *out = std::string_view(slot, width);
    } else if (const auto view = Load<BytesView>(slot); view.length <= BytesView::kInlineBytes) {
      *out = std::string_view(slot + sizeof(view.length), view.length);
    } else {
      *out = std::string_view(BufferOf(run, 2 + view.buffer) + view.offset, view.length);
    }
  }
}

constexpr int64_t kBytesPerString = 24;  // A tf.string, before its text.

void WriteStrings(const Runs& runs, std::string_view fill, const Shape& shape, Allowance& allowance,
                  TensorSink& sink) {
  allowance.Spend(Multiply(runs.count(), kBytesPerString));
  std::vector<std::string_view> strings(runs.count());
  std::string_view* out = strings.data();
  for (const Run& run : runs) {
    if (run.is_null()) {
      std::fill_n(out, run.count, fill);
    } else {
      ListStrings(run, out);
    }
    out += run.count;
  }
  SpendOnText(strings, allowance);
  sink.CopyStrings(shape, strings);
}

}  // namespace

void SpendOnText(const std::vector<std::string_view>& strings, Allowance& allowance) {
  size_t total = 0;
  for (const std::string_view text : strings)
    total = std::min<size_t>(total + text.size(), kMaxLength);
  allowance.Spend(static_cast<int64_t>(total));
}

int64_t ElementBytes(const Field& leaf) {
  switch (leaf.layout) {
    case Layout::kNumber:
      return leaf.width;
    case Layout::kDecimal:
      return sizeof(double);
    case Layout::kBool:
      return 1;
    default:
      return 0;
  }
}

void WriteLeaf(const Field& leaf, const Runs& runs, std::string_view fill, const Shape& shape,
               Allowance& allowance, TensorSink& sink) {
  const int64_t width = ElementBytes(leaf);
  if (width == 0) return WriteStrings(runs, fill, shape, allowance, sink);

  const int64_t bytes = Multiply(runs.count(), width);
  allowance.Spend(bytes);
  if (leaf.layout == Layout::kNumber && runs.size() == 1 && !runs.begin()->is_null()) {
    const Run& run = *runs.begin();
    return sink.AliasOrCopy(
        shape, {BufferOf(run, 1) + run.first() * width, bytes, run.chunk->shared_from_this()});
  }
  char* out = sink.Allocate(shape, bytes);
  for (const Run& run : runs) {
    // Shuffled rows each miss the cache. Asking early lets the misses overlap.
    constexpr int kAhead = 24;
    if (leaf.layout == Layout::kNumber && runs.end() - &run > kAhead) {
      const Run& later = (&run)[kAhead];
      if (!later.is_null()) __builtin_prefetch(BufferOf(later, 1) + later.first() * width);
    }
    if (run.is_null()) {
      for (int64_t i = 0; i < run.count; ++i) std::memcpy(out + i * width, fill.data(), width);
    } else if (leaf.layout == Layout::kNumber) {
      CopyNumbers(run, width, out);
    } else if (leaf.layout == Layout::kBool) {
      CopyBools(run, out);
    } else {
      CopyDecimals(run, out);
    }
    out += run.count * width;
  }
}

}  // namespace tf_arrow
