#include "tf_arrow_ops/native/ipc/decompress.h"

#include <lz4frame.h>
#include <zstd.h>

#include <algorithm>
#include <memory>
#include <new>

#include "tf_arrow_ops/native/base/limits.h"

namespace tf_arrow {
namespace {

constexpr int8_t kLz4 = 0;
constexpr int8_t kZstd = 1;
constexpr int64_t kStoredPlain = -1;

class Lz4 {
 public:
  Lz4() {
    LZ4F_dctx* context = nullptr;
    if (LZ4F_isError(LZ4F_createDecompressionContext(&context, LZ4F_VERSION)) != 0) {
      throw std::bad_alloc();
    }
    context_.reset(context);
  }

  size_t Expand(std::string_view input, char* output, size_t capacity) {
    LZ4F_decompressOptions_t options{};
    options.stableDst = 1;
    size_t written = 0;
    for (size_t wanted = 1; wanted != 0;) {
      size_t made = capacity - written;
      size_t used = input.size();
      wanted =
          LZ4F_decompress(context_.get(), output + written, &made, input.data(), &used, &options);
      if (LZ4F_isError(wanted) != 0) Corrupt("corrupt LZ4 data: ", LZ4F_getErrorName(wanted));
      if (wanted != 0 && made == 0 && used == 0) Corrupt("corrupt LZ4 data: a frame is cut short");
      written += made;
      input.remove_prefix(used);
    }
    return written;
  }

 private:
  std::unique_ptr<LZ4F_dctx, LZ4F_errorCode_t (*)(LZ4F_dctx*)> context_{
      nullptr, &LZ4F_freeDecompressionContext};
};

class Zstd {
 public:
  Zstd() {
    if (!context_) throw std::bad_alloc();
  }

  size_t Expand(std::string_view input, char* output, size_t capacity) {
    const size_t written =
        ZSTD_decompressDCtx(context_.get(), output, capacity, input.data(), input.size());
    if (ZSTD_isError(written) != 0) Corrupt("corrupt Zstd data: ", ZSTD_getErrorName(written));
    return written;
  }

 private:
  std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context_{ZSTD_createDCtx(), &ZSTD_freeDCtx};
};

int64_t ClaimedSize(const Bytes& buffer) {
  const auto size = buffer.size == 0 ? 0 : Load<int64_t>(buffer.Slice(0, 8).data);
  if (size < kStoredPlain) Corrupt("a compressed buffer claims ", size, " bytes");
  return size;
}

template <typename Codec>
void ExpandAll(std::vector<Bytes>& buffers) {
  Codec codec;
  for (Bytes& buffer : buffers) {
    const int64_t size = ClaimedSize(buffer);
    const Bytes packed = size == 0 ? Bytes() : buffer.Slice(8, buffer.size - 8);
    buffer = size <= 0 ? packed : MakeBytes(size, 0, [&](char* output) {
      const auto written = static_cast<int64_t>(codec.Expand(packed.view(), output, size));
      if (written != size) Corrupt("a compressed buffer claims ", size, " bytes, not ", written);
    });
  }
}

}  // namespace

void CheckClaimedSizes(const std::vector<Bytes>& buffers) {
  int64_t stored = 0;
  for (const Bytes& buffer : buffers) stored += buffer.size;
  InContext("refused as a compression bomb", [&] {
    Allowance allowance(stored);
    for (const Bytes& buffer : buffers) allowance.Spend(std::max<int64_t>(ClaimedSize(buffer), 0));
  });
}

void DecompressAll(int8_t codec, std::vector<Bytes>& buffers) {
  CheckClaimedSizes(buffers);
  if (codec == kLz4) return ExpandAll<Lz4>(buffers);
  if (codec == kZstd) return ExpandAll<Zstd>(buffers);
  Corrupt("unknown compression ", codec);
}

}  // namespace tf_arrow
