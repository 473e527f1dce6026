#include "tf_arrow_ops/native/dataset/plan.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "tf_arrow_ops/native/base/limits.h"
#include "tf_arrow_ops/native/dataset/plan_v1.h"
#include "tf_arrow_ops/native/ipc/row_slice.h"

namespace tf_arrow {
namespace {

Plan::Columns Bind(Schema schema, const Converter& converter) {
  Plan::Columns columns{std::move(schema), {}, {}};
  columns.positions = converter.Locate(columns.schema);
  std::remove_copy(columns.positions.begin(), columns.positions.end(),
                   std::back_inserter(columns.chosen), Converter::kAbsent);
  columns.can_slice = std::all_of(columns.chosen.begin(), columns.chosen.end(),
                                  [&](size_t i) { return CanSlice(columns.schema[i]); });
  return columns;
}

Plan::Constants ReadConstants(std::string_view stream, const Converter& converter) {
  const MemorySource source(MakeBytes(static_cast<int64_t>(stream.size()), 0,
                                      [&](char* copy) { stream.copy(copy, stream.size()); }));
  FileIndex index = IndexFile(source);
  if (index.batches.size() != 1 || index.batches[0].rows != 1) {
    Fail(Code::kInvalidArgument, "expected one row of partition values");
  }
  Plan::Constants constants{Bind(std::move(index.schema), converter), nullptr};
  Dictionaries dictionaries(index.dictionaries, Seal());
  const StoredMessage message(source.Peek(index.batches[0].block.metadata()), index.batches[0],
                              Seal());
  constants.row = DecodeBatch(source, message, constants.columns.schema, constants.columns.chosen,
                              dictionaries);
  return constants;
}

Block ReadBlock(UnmarkedReader& table) {
  return {table.Integer(0, kMaxLength), table.Integer(0, kMaxLength), table.Integer(0, kMaxLength)};
}

template <typename T>
int64_t LastIndex(const std::vector<T>& items) {
  return static_cast<int64_t>(items.size()) - 1;
}

Plan::File ReadFile(const Value& stored, const Plan& plan, const std::vector<uint32_t>& seals) {
  Plan::File file;
  file.version = FileVersion::Read(stored["version"]);
  const int64_t schema = stored["schema"].integer(0, LastIndex(plan.schemas));
  file.columns = &plan.schemas[schema];
  if (const int64_t index = stored["partition"].integer(-1, LastIndex(plan.partitions));
      index >= 0) {
    file.constants = &plan.partitions[index];
  }
  for (UnmarkedReader table(stored["dictionaries"].string()); !table.empty();) {
    file.dictionaries.push_back({ReadBlock(table), table.Integer(), table.Flag()});
  }
  if (stored["checksums"].flag()) file.seal = seals[schema];
  file.compressed = stored["compressed"].flag();
  file.request = stored["request"];
  return file;
}

}  // namespace

std::shared_ptr<const Plan> Plan::Read(std::string_view attribute, const Converter& converter,
                                       const Schedule& schedule) {
  std::optional<Value> marked = ReadMarked(attribute, 2);
  const Value stored = marked ? std::move(*marked) : UpgradePlan(attribute);
  const auto plan = std::make_shared<Plan>(converter);
  plan->read_mode = static_cast<ReadMode>(stored["read_mode"].integer(0, 2));
  std::vector<uint32_t> seals;
  for (const Value& schema : stored["schemas"].list()) {
    const auto format = static_cast<Format>(schema["format"].integer(0, 1));
    plan->schemas.push_back(InContext(schema["path"].string(), [&] {
      return Bind(ParseHeader(format, schema["header"].string()), converter);
    }));
    seals.push_back(SealOf(format, schema["header"].string()));
  }
  for (const Value& row : stored["partitions"].list()) {
    plan->partitions.push_back(ReadConstants(row.string(), converter));
  }
  for (const Value& file : stored["files"].list())
    plan->files.push_back(ReadFile(file, *plan, seals));

  UnmarkedReader table(stored["batches"].string());
  auto request = stored["requests"].list().begin();
  plan->batches.reserve(schedule.batches.size());
  for (const auto& size : schedule.batches) {
    Batch batch{static_cast<size_t>(table.Integer(0, LastIndex(plan->files))),
                {ReadBlock(table), size.rows},
                size.bytes,
                {}};
    if (!plan->files[batch.file].request.is_null()) {
      if (request == stored["requests"].list().end()) {
        Fail(Code::kInvalidArgument, "the plan lacks the request of a batch");
      }
      batch.request = (request++)->Encode();
    }
    plan->batches.push_back(std::move(batch));
  }
  return plan;
}

}  // namespace tf_arrow
