#include "tf_s3e_filesystem/native/client/protocol/checksum.h"

#include <aws/cal/hash.h>
#include <aws/checksums/crc.h>

#include <new>

#include "tf_s3e_filesystem/native/base/crt.h"
#include "tf_s3e_filesystem/native/client/protocol/encoding.h"

namespace s3e {
namespace {

template <typename Word, Word (*kUpdate)(const uint8_t*, size_t, Word)>
class Crc final : public Checksum {
 public:
  void Add(std::string_view bytes) override {
    crc_ = kUpdate(Cursor(bytes).ptr, bytes.size(), crc_);
  }

 private:
  std::string Digest() override {
    std::string big_endian;
    for (size_t i = sizeof(Word); i-- > 0;) big_endian += static_cast<char>(crc_ >> (8 * i));
    return big_endian;
  }

  Word crc_ = 0;
};

template <aws_hash* (*kNew)(aws_allocator*)>
class Hash final : public Checksum {
 public:
  Hash() : hash_(kNew(CrtAllocator())) {
    if (!hash_) throw std::bad_alloc();
  }

  void Add(std::string_view bytes) override {
    const aws_byte_cursor in = Cursor(bytes);
    aws_hash_update(hash_.get(), &in);
  }

 private:
  std::string Digest() override {
    CrtBuffer digest(hash_->digest_size);
    aws_hash_finalize(hash_.get(), digest.get(), 0);
    return digest.str();
  }

  const CrtPtr<aws_hash, aws_hash_destroy> hash_;
};

template <typename Kind>
std::unique_ptr<Checksum> Make() {
  return std::make_unique<Kind>();
}

// The fastest first.
constexpr struct {
  const char* header;
  std::unique_ptr<Checksum> (*make)();
} kAlgorithms[] = {
    {"x-amz-checksum-crc64nvme", Make<Crc<uint64_t, aws_checksums_crc64nvme_ex>>},
    {"x-amz-checksum-crc32c", Make<Crc<uint32_t, aws_checksums_crc32c_ex>>},
    {"x-amz-checksum-crc32", Make<Crc<uint32_t, aws_checksums_crc32_ex>>},
    {"x-amz-checksum-sha1", Make<Hash<aws_sha1_new>>},
    {"x-amz-checksum-sha256", Make<Hash<aws_sha256_new>>},
};

bool CountsParts(std::string_view text) { return text.find('-') != std::string_view::npos; }

}  // namespace

std::unique_ptr<Checksum> Checksum::StatedBy(const Reply& reply) {
  // In the reply to a range, AWS leaves the count of parts off a checksum. The ETag keeps it.
  const std::string_view type = reply.Header("x-amz-checksum-type");
  if (type.empty() ? CountsParts(reply.Header("etag")) : type != "FULL_OBJECT") return nullptr;
  for (const auto& [header, make] : kAlgorithms) {
    const std::string_view stated = reply.Header(header);
    if (stated.empty() || CountsParts(stated)) continue;
    auto checksum = make();
    checksum->header_ = header;
    checksum->stated_ = stated;
    return checksum;
  }
  return nullptr;
}

Status Checksum::Verify() {
  const std::string found = Base64(Digest());
  if (found == stated_) return {};
  return {Code::kDataLoss, "the bytes do not match the store's checksum (" + header_ + " is " +
                               stated_ + ", and theirs " + found + ")"};
}

}  // namespace s3e
