#include "tf_arrow_ops/native/convert/leaves.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <memory>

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

void Fill(const Run& nulls, std::string_view fill, char* out) {
  for (int64_t i = 0; i < nulls.count; ++i) {
    std::memcpy(out + i * fill.size(), fill.data(), fill.size());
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

// Shuffled wide rows each start on a page that the processor has not begun to read ahead in. Taking
// turns among a few of them, a little at a time, lets those waits overlap.
constexpr int64_t kRunsAtOnce = 4;

bool AreWideAndAlike(const Run* runs, int64_t width) {
  constexpr int64_t kLeastBytes = 1 << 10;
  constexpr int64_t kMostBytes = 32 << 10;
  const int64_t bytes = runs->count * width;
  return bytes >= kLeastBytes && bytes <= kMostBytes &&
         std::all_of(runs, runs + kRunsAtOnce,
                     [&](const Run& run) { return !run.is_null() && run.count == runs->count; });
}

void CopyInTurns(const Run* runs, int64_t width, char* out) {
  constexpr int64_t kTurnBytes = 128;
  const int64_t bytes = runs->count * width;
  std::array<const char*, kRunsAtOnce> values;
  for (int64_t i = 0; i < kRunsAtOnce; ++i) {
    values[i] = BufferOf(runs[i], 1) + runs[i].first() * width;
  }
  for (int64_t turn = 0; turn < bytes; turn += kTurnBytes) {
    const int64_t at = std::min(turn, bytes - kTurnBytes);
    for (int64_t i = 0; i < kRunsAtOnce; ++i) {
      std::memcpy(out + i * bytes + at, values[i] + at, kTurnBytes);
    }
  }
}

void GatherNumbers(const Runs& runs, int64_t width, std::string_view fill, char* out) {
  for (const Run* run = runs.begin(); run != runs.end();) {
    if (runs.end() - run >= kRunsAtOnce && AreWideAndAlike(run, width)) {
      CopyInTurns(run, width, out);
      out += kRunsAtOnce * run->count * width;
      run += kRunsAtOnce;
      continue;
    }
    // Narrow rows each miss the cache once, so it is enough to ask early.
    constexpr int kAhead = 24;
    if (runs.end() - run > kAhead && !run[kAhead].is_null()) {
      __builtin_prefetch(BufferOf(run[kAhead], 1) + run[kAhead].first() * width);
    }
    run->is_null() ? Fill(*run, fill, out) : CopyNumbers(*run, width, out);
    out += run->count * width;
    ++run;
  }
}

template <typename Offset>
void ListStrings(const Run& run, Text* out) {
  const char* offsets = BufferOf(run, 1);
  const char* text = BufferOf(run, 2);
  for (int64_t at = run.first(), end = at + run.count; at < end; ++at) {
    const auto from = Load<Offset>(offsets, at);
    *out++ = Text(std::string_view(text + from, Load<Offset>(offsets, at + 1) - from));
  }
}

void ListStrings(const Run& run, Text* out) {
  const int64_t width = run.field->width;
  const Layout layout = run.field->layout;
  if (layout == Layout::kBytes) {
    return width == 4 ? ListStrings<int32_t>(run, out) : ListStrings<int64_t>(run, out);
  }
  const char* slot = BufferOf(run, 1) + run.first() * width;
  for (const Text* end = out + run.count; out != end; ++out, slot += width) {
    if (layout == Layout::kFixedBytes) {
      *out = Text(std::string_view(slot, width));
    } else if (const auto view = Load<BytesView>(slot); view.length <= BytesView::kInlineBytes) {
      *out = Load<Text>(slot);
    } else {
      *out = Text(std::string_view(BufferOf(run, 2 + view.buffer) + view.offset, view.length));
    }
  }
}

constexpr int64_t kBytesPerString = 24;  // A tf.string, before its text.

void WriteStrings(const Runs& runs, std::string_view fill, const Shape& shape, Allowance& allowance,
                  TensorSink& sink) {
  static_assert(sizeof(Text) == sizeof(BytesView) && Text::kInlineBytes == BytesView::kInlineBytes);
  allowance.Spend(Multiply(runs.count(), kBytesPerString));
  if (const Run* run = runs.begin();
      runs.size() == 1 && !run->is_null() && run->field->layout == Layout::kBytesView) {
    const Texts views{BufferOf(*run, 1) + run->first() * sizeof(BytesView), run->count};
    if (AreInline(views)) return sink.CopyStrings(shape, views);
  }
  const std::unique_ptr<Text[]> strings(new Text[runs.count()]);
  Text* out = strings.get();
  for (const Run& run : runs) {
    if (run.is_null()) {
      std::fill_n(out, run.count, Text(fill));
    } else {
      ListStrings(run, out);
    }
    out += run.count;
  }
  SpendOnText({strings.get(), runs.count()}, allowance);
  sink.CopyStrings(shape, {strings.get(), runs.count()});
}

}  // namespace

bool AreInline(Texts strings) {
  bool all = true;
  for (const Text& text : strings) all &= text.is_inline();
  return all;
}

// A short text lies inside its tf.string.
void SpendOnText(Texts strings, Allowance& allowance) {
  for (const Text& text : strings) {
    if (!text.is_inline()) allowance.Spend(static_cast<int64_t>(text.size()));
  }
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
  if (leaf.layout == Layout::kNumber) return GatherNumbers(runs, width, fill, out);
  for (const Run& run : runs) {
    if (run.is_null()) {
      Fill(run, fill, out);
    } else if (leaf.layout == Layout::kBool) {
      CopyBools(run, out);
    } else {
      CopyDecimals(run, out);
    }
    out += run.count * width;
  }
}

}  // namespace tf_arrow
