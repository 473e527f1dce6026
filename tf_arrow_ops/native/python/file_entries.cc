// What _library/binding.py asks about files. None of it needs TensorFlow.

#include <algorithm>
#include <memory>

#include "common/entry.h"
#include "tf_arrow_ops/native/base/limits.h"
#include "tf_arrow_ops/native/ipc/decompress.h"
#include "tf_arrow_ops/native/ipc/file_index.h"
#include "tf_arrow_ops/native/ipc/stored_message.h"
#include "tf_arrow_ops/native/source/open.h"
#include "tf_arrow_ops/native/source/python_host.h"

namespace tf_arrow {
namespace {

template <typename Body>
Value WithFile(const Value& request, const Body& body) {
  FileVersion file = FileVersion::Read(request["version"]);
  return InContext(file.path, [&]() -> Value {
    const std::unique_ptr<ByteSource> source = OpenSource(file, ReadMode::kPread);
    return body(file, *source);
  });
}

void AppendRow(const Block& block, std::initializer_list<int64_t> rest, std::string& table) {
  const int64_t first[] = {block.offset, block.metadata_bytes, block.body_bytes};
  table.append(reinterpret_cast<const char*>(first), sizeof(first));
  table.append(reinterpret_cast<const char*>(rest.begin()), rest.size() * sizeof(int64_t));
}

Value Describe(const FileVersion& file, const FileIndex& index) {
  std::string dictionaries;
  for (const StoredDictionary& stored : index.dictionaries) {
    AppendRow(stored.block, {stored.id, stored.is_delta ? 1 : 0}, dictionaries);
  }
  std::string batches;
  for (const StoredBatch& stored : index.batches) AppendRow(stored.block, {stored.rows}, batches);
  return Value::Record(
      {{"size", file.size},
       {"etag", file.etag},
       {"format", index.format},
       {"header", Value::Bytes(index.header)},
       {"layout", Value::Bytes(Join(index.seal.value_or(0), LayoutSignature(index.schema)))},
       {"dictionaries", Value::Bytes(std::move(dictionaries))},
       {"batches", Value::Bytes(std::move(batches))},
       {"checksums", index.seal.has_value()},
       {"compressed", index.compressed}});
}

}  // namespace

TF_INGEST_ENTRY(TfArrowSetHost) {
  SetPythonHost(reinterpret_cast<tf_ingest::EntryPoint>(request["address"].integer()));
  return {};
}

TF_INGEST_ENTRY(TfArrowIndexFile) {
  return WithFile(request, [](const FileVersion& file, const ByteSource& source) {
    return Describe(file, IndexFile(source));
  });
}

TF_INGEST_ENTRY(TfArrowVerifyFile) {
  return WithFile(request,
                  [](const FileVersion&, const ByteSource& source) { return VerifyFile(source); });
}

// The addresses stay valid until `owner` is released.
TF_INGEST_ENTRY(TfArrowReadRanges) {
  std::vector<Range> ranges;
  for (const Value& range : request["ranges"].list()) {
    ranges.push_back({range.list().at(0).integer(), range.list().at(1).integer()});
  }
  return WithFile(request, [&](const FileVersion&, const ByteSource& source) {
    auto owner = std::make_unique<std::vector<Bytes>>(source.ReadAll(ranges));
    Value::List addresses;
    for (const Bytes& bytes : *owner) addresses.push_back(Value::Address(bytes.data));
    return Value::Record({{"addresses", addresses}, {"owner", Value::Address(owner.release())}});
  });
}

// For pyarrow to decode, which has neither checksums nor limits.
TF_INGEST_ENTRY(TfArrowReadMessage) {
  const Value::List& row = request["block"].list();
  const Block block{row.at(0).integer(0, kMaxLength), row.at(1).integer(0, kMaxLength),
                    row.at(2).integer(0, kMaxLength)};
  return WithFile(request, [&](const FileVersion&, const ByteSource& source) {
    Seal seal;
    if (request["checksums"].flag()) {
      seal =
          SealOf(static_cast<Format>(request["format"].integer(0, 1)), request["header"].string());
    }
    const Bytes whole = source.Read(block.whole());
    const bool is_batch = ParseMessage(whole.view()).kind == MessageKind::kRecordBatch;
    const StoredMessage message(
        whole, block, is_batch ? MessageKind::kRecordBatch : MessageKind::kDictionary, seal);
    const Bytes body = message.ReadBody(source);
    const Vector listed = message.batch()[fb::record_batch::kBuffers];
    std::vector<Bytes> buffers;
    for (int64_t i = 0; i < listed.size(); ++i) {
      buffers.push_back(
          body.Slice(listed.At<fb::Buffer>(i).offset, listed.At<fb::Buffer>(i).length));
    }
    if (CodecOf(message.message())) CheckClaimedSizes(buffers);
    return Value::Record({{"address", Value::Address(whole.data)},
                          {"owner", Value::Address(new std::vector<Bytes>{whole})}});
  });
}

TF_INGEST_ENTRY(TfArrowReleaseRanges) {
  delete request["owner"].address<std::vector<Bytes>>();
  return {};
}

// For formats that Python decodes: fails if so many stored bytes may not grow to that size.
TF_INGEST_ENTRY(TfArrowCheckExpansion) {
  InContext(request["context"].string(), [&] {
    Allowance(std::max<int64_t>(request["stored"].integer(), 0))
        .Spend(request["decoded"].integer());
  });
  return {};
}

}  // namespace tf_arrow
