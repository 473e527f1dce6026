#include "tf_s3e_filesystem/native/client/protocol/encoding.h"

#include <aws/cal/hash.h>
#include <aws/checksums/crc.h>
#include <aws/common/byte_order.h>
#include <aws/common/date_time.h>
#include <aws/common/encoding.h>
#include <aws/common/uri.h>

#include <algorithm>
#include <charconv>

#include "tf_s3e_filesystem/native/base/crt.h"

namespace s3e {
namespace {

template <typename Function>
std::optional<std::string> Convert(std::string_view text, Function convert) {
  CrtBuffer out((text.size() * 3) + 8);
  const aws_byte_cursor in = Cursor(text);
  if (convert(out.get(), &in) != AWS_OP_SUCCESS) return std::nullopt;
  return out.str();
}

}  // namespace

std::string EncodePath(std::string_view text) {
  return Convert(text, aws_byte_buf_append_encoding_uri_path).value_or("");
}

std::string EncodeParameter(std::string_view text) {
  return Convert(text, aws_byte_buf_append_encoding_uri_param).value_or("");
}

std::optional<std::string> DecodeListedKey(std::string text) {
  std::replace(text.begin(), text.end(), '+', ' ');
  return Convert(text, aws_byte_buf_append_decoding_uri);
}

std::string Base64(std::string_view bytes) {
  const auto encode = [](aws_byte_buf* out, const aws_byte_cursor* in) {
    return aws_base64_encode(in, out);
  };
  return Convert(bytes, encode).value_or("");
}

std::string Md5(std::string_view bytes) {
  CrtBuffer digest(AWS_MD5_LEN);
  const aws_byte_cursor in = Cursor(bytes);
  aws_md5_compute(CrtAllocator(), &in, digest.get(), 0);
  return digest.str();
}

std::string Crc32Checksum(std::string_view bytes) {
  CrtAllocator();  // Picks the CPU's CRC instructions.
  const uint32_t crc = aws_hton32(aws_checksums_crc32_ex(Cursor(bytes).ptr, bytes.size(), 0));
  return Base64({reinterpret_cast<const char*>(&crc), sizeof crc});
}

std::optional<uint64_t> ParseNumber(std::string_view text) {
  uint64_t value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

int64_t ParseTime(std::string_view text) {
  aws_date_time time{};
  const aws_byte_cursor in = Cursor(text);
  if (text.empty() ||
      aws_date_time_init_from_str_cursor(&time, &in, AWS_DATE_FORMAT_AUTO_DETECT) != 0) {
    return 0;
  }
  return static_cast<int64_t>(aws_date_time_as_nanos(&time));
}

}  // namespace s3e
