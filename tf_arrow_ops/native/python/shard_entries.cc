// The parts of a shard, for _format/shard.py.

#include "common/entry.h"
#include "tf_arrow_ops/native/ipc/checksums.h"
#include "tf_arrow_ops/native/ipc/shard.h"

namespace tf_arrow {
namespace {

using tf_ingest::Value;

Block BlockOf(const Value::List& row) {
  return {row.at(0).integer(), row.at(1).integer(), row.at(2).integer()};
}

}  // namespace

TF_INGEST_ENTRY(TfArrowShardStart) {
  const std::string start = ShardStart(request["schema"].string());
  return Value::Record({{"bytes", Value::Bytes(start)}, {"seal", Crc32c(start)}});
}

TF_INGEST_ENTRY(TfArrowSealMessage) {
  const Bytes body{request["body"].address<const char>(), request["body_bytes"].integer(), nullptr};
  const SealedMessage sealed =
      SealMessage(request["metadata"].string(), body, request["seal"].integer(),
                  request["out"].address<char>(), request["capacity"].integer());
  return Value::Record({{"metadata_bytes", sealed.metadata_bytes},
                        {"body_bytes", sealed.body_bytes},
                        {"dictionary_id", sealed.dictionary_id.value_or(0)}});
}

TF_INGEST_ENTRY(TfArrowShardEnd) {
  std::vector<Block> dictionaries;
  for (const Value& row : request["dictionaries"].list())
    dictionaries.push_back(BlockOf(row.list()));
  std::vector<StoredBatch> batches;
  for (const Value& row : request["batches"].list()) {
    batches.push_back({BlockOf(row.list()), row.list().at(3).integer()});
  }
  return Value::Bytes(
      ShardEnd(request["schema"].string(), dictionaries, batches, request["compressed"].flag()));
}

}  // namespace tf_arrow
