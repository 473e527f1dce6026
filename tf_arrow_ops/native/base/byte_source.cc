#include "tf_arrow_ops/native/base/byte_source.h"

#include <algorithm>

namespace tf_arrow {

void ByteSource::Check(Range range) const {
  if (range.offset < 0 || range.length < 0 || range.length > size() - range.offset) {
    Corrupt("truncated: expected ", range.length, " bytes at offset ", range.offset,
            ", but the data ends at ", size());
  }
}

Bytes ByteSource::ReadOne(Range range, bool is_metadata) const {
  Check(range);
  return range.length == 0 ? Bytes() : Fetch({range}, is_metadata)[0];
}

std::vector<Bytes> ByteSource::ReadAll(const std::vector<Range>& ranges) const {
  std::vector<size_t> order;
  int64_t total = 0;
  for (size_t i = 0; i < ranges.size(); ++i) {
    Check(ranges[i]);
    if (ranges[i].length > 0) order.push_back(i);
    total = std::min(total + ranges[i].length, size());
  }
  std::vector<Bytes> results(ranges.size());
  if (order.empty()) return results;
  std::sort(order.begin(), order.end(),
            [&](size_t a, size_t b) { return ranges[a].offset < ranges[b].offset; });

  // The widest gap that is cheaper to read than to skip. Requests waste an eighth at most.
  const int64_t mean_length = total / static_cast<int64_t>(order.size());
  const int64_t gap = remote() ? 512 + mean_length / 8 : 8192 + mean_length / 2;
  std::vector<Range> spans;
  std::vector<size_t> span_of(ranges.size());
  for (const size_t i : order) {
    if (spans.empty() || ranges[i].offset - spans.back().end() > gap) spans.push_back(ranges[i]);
    spans.back().length = std::max(spans.back().length, ranges[i].end() - spans.back().offset);
    span_of[i] = spans.size() - 1;
  }

  const std::vector<Bytes> fetched = Fetch(spans, false);
  for (const size_t i : order) {
    const size_t span = span_of[i];
    results[i] = fetched[span].Slice(ranges[i].offset - spans[span].offset, ranges[i].length);
  }
  return results;
}

std::vector<Bytes> MemorySource::Fetch(const std::vector<Range>& ranges,
                                       bool /*is_metadata*/) const {
  std::vector<Bytes> results;
  results.reserve(ranges.size());
  for (const Range& range : ranges) results.push_back(bytes_.Slice(range.offset, range.length));
  return results;
}

}  // namespace tf_arrow
