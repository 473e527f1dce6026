#ifndef TF_ARROW_OPS_NATIVE_BASE_BYTE_SOURCE_H_
#define TF_ARROW_OPS_NATIVE_BASE_BYTE_SOURCE_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "tf_arrow_ops/native/base/bytes.h"

namespace tf_arrow {

struct Range {
  int64_t offset = 0;
  int64_t length = 0;

  int64_t end() const { return offset + length; }
};

// A file of known size. Thread-safe. Bytes keep their offset modulo 64 in memory, so what is
// aligned in the file can be aliased.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  virtual int64_t size() const = 0;
  // Whether a read costs a round trip, so that reads are best made side by side.
  virtual bool remote() const { return false; }

  // All three throw DataLoss for a range that is not inside the file.
  Bytes Read(Range range) const { return ReadOne(range, false); }
  // For metadata, which is never worth a mapping.
  Bytes Peek(Range range) const { return ReadOne(range, true); }
  // One result for each range. Near neighbours are read together.
  std::vector<Bytes> ReadAll(const std::vector<Range>& ranges) const;

 protected:
  // The ranges are inside the file and not empty.
  virtual std::vector<Bytes> Fetch(const std::vector<Range>& ranges, bool is_metadata) const = 0;

 private:
  void Check(Range range) const;
  Bytes ReadOne(Range range, bool is_metadata) const;
};

class MemorySource final : public ByteSource {
 public:
  explicit MemorySource(Bytes bytes) : bytes_(std::move(bytes)) {}
  int64_t size() const override { return bytes_.size; }

 private:
  std::vector<Bytes> Fetch(const std::vector<Range>& ranges, bool is_metadata) const override;

  Bytes bytes_;
};

}  // namespace tf_arrow

#endif  // TF_ARROW_OPS_NATIVE_BASE_BYTE_SOURCE_H_
