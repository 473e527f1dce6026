#include "tf_arrow_ops/native/schedule/schedule.h"

#include "tf_arrow_ops/native/base/attribute.h"
#include "tf_arrow_ops/native/base/limits.h"

namespace tf_arrow {
namespace {

Schedule ReadUnmarked(std::string_view attribute) {
  UnmarkedReader reader(attribute);
  Schedule schedule;
  schedule.batch_size = reader.Integer(0, kMaxLength);
  schedule.drop_remainder = reader.Flag();
  schedule.equal_steps = reader.Flag();
  schedule.shuffle = reader.Flag();
  schedule.buffer_counts_rows = reader.Flag();
  schedule.buffer = reader.Integer(1, kMaxLength);
  schedule.batches.resize(reader.Count());
  for (Schedule::Batch& batch : schedule.batches) {
    batch.rows = reader.Integer(1, kMaxBatchRows);
    batch.bytes = batch.bytes_0_1 = reader.Integer(0, kMaxLength);
  }
  schedule.sources.push_back({0, schedule.batches.size()});
  return schedule;
}

double NumberIn(const Value& value, double least, double most) {
  const double number = value.number();
  if (!(least <= number && number <= most)) {
    Fail(Code::kInvalidArgument, "the schedule holds a number that is out of range");
  }
  return number;
}

void ReadSource(const Value& record, Schedule& schedule) {
  const size_t first = schedule.batches.size();
  for (UnmarkedReader reader(record["batches"].string()); !reader.empty();) {
    schedule.batches.push_back({reader.Integer(1, kMaxBatchRows), reader.Integer(0, kMaxLength),
                                reader.Integer(0, kMaxLength), reader.Flag(),
                                reader.Integer(-1, kMaxLength)});
  }
  schedule.sources.push_back({first, schedule.batches.size(), NumberIn(record["weight"], 0, 1),
                              NumberIn(record["spread"], 1, 1e9)});
}

Schedule ReadRecord(const Value& record) {
  Schedule schedule;
  schedule.batch_size = record["batch_size"].integer(0, kMaxLength);
  schedule.drop_remainder = record["drop_remainder"].flag();
  schedule.equal_steps = record["equal_steps"].flag();
  schedule.shuffle = record["shuffle"].flag();
  schedule.seeded = record["seeded"].flag();
  schedule.endless = record["endless"].flag();
  schedule.skip_damage = record["skip_damage"].flag();
  schedule.keeps_every_step = record["keeps_every_step"].flag();
  schedule.buffer_counts_rows = record["buffer_counts_rows"].flag();
  schedule.buffer = record["buffer"].integer(1, kMaxLength);
  schedule.counter = record["counter"].integer();
  const int64_t from = record["split_from"].integer(0, Split::kPeriod);
  const int64_t to = record["split_to"].integer(from, Split::kPeriod);
  if (to - from < Split::kPeriod) schedule.split.emplace(from, to);
  for (const Value& source : record["sources"].list()) ReadSource(source, schedule);
  for (const Value& fact : record["facts"].list()) {
    schedule.facts.push_back(
        {fact["name"].string(), fact["value"].integer(), fact["is_hash"].flag()});
  }
  return schedule;
}

}  // namespace

Schedule Schedule::Read(std::string_view attribute) {
  const std::optional<Value> record = ReadMarked(attribute, 2);
  Schedule schedule = record ? ReadRecord(*record) : ReadUnmarked(attribute);
  schedule.CountKeptRows();
  if (schedule.sources.empty() || (schedule.sources.size() > 1 && !schedule.endless) ||
      (schedule.batch_size == 0 && (schedule.endless || schedule.equal_steps))) {
    Fail(Code::kInvalidArgument, "the schedule's sources do not fit its other arguments");
  }
  return schedule;
}

void Schedule::CountKeptRows() {
  for (Source& source : sources) {
    source.kept = 0;
    for (size_t i = source.first; i < source.last; ++i) {
      Batch& batch = batches[i];
      const int64_t start = batch.line_start;
      batch.kept = split && start >= 0
                       ? split->KeptBefore(start + batch.rows) - split->KeptBefore(start)
                       : batch.rows;
      source.kept = Add(source.kept, batch.kept);
    }
  }
}

}  // namespace tf_arrow
