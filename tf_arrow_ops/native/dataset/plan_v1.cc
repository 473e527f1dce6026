#include "tf_arrow_ops/native/dataset/plan_v1.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

namespace tf_arrow {
namespace {

Value ReadBytes(UnmarkedReader& in) { return Value::Bytes(std::string(in.String())); }

Value ReadVersion(UnmarkedReader& in) {
  const std::string_view path = in.String();
  const int64_t size = in.Integer();
  std::string etag(in.String());
  // A local file's time was seconds, a dot, and nanoseconds with no leading zeros.
  const size_t dot = etag.find('.');
  if (path.find("://") == std::string::npos && dot != std::string::npos &&
      etag.size() <= dot + 10) {
    etag.replace(dot, 1, dot + 10 - etag.size(), '0');
    etag.erase(0, std::min(etag.find_first_not_of('0'), etag.size() - 1));
  }
  return Value::List{path, size, etag};
}

template <typename ReadItem>
Value::List ReadList(UnmarkedReader& in, const ReadItem& read_item) {
  Value::List items;
  for (int64_t left = in.Count(); left > 0; --left) items.emplace_back(read_item());
  return items;
}

Value FileRequest(UnmarkedReader in) {
  if (in.empty()) return {};
  const std::string_view kind = in.String();
  if (kind != "parquet") return Value::Record({{"kind", kind}, {"name", in.String()}});
  return Value::Record({{"kind", kind},
                        {"version", ReadVersion(in)},
                        {"checksum", in.Integer()},
                        {"columns", ReadList(in, [&] { return in.String(); })}});
}

Value BatchRequest(UnmarkedReader in) {
  const int64_t number = in.Integer();
  return in.empty() ? Value::Record({{"number", number}})
                    : Value::Record({{"group", number}, {"mask", ReadBytes(in)}});
}

Value ReadFile(UnmarkedReader& in) {
  return Value::Record({{"version", ReadVersion(in)},
                        {"schema", in.Integer()},
                        {"partition", in.Integer()},
                        {"dictionaries", Value::Bytes(std::string(in.Integers(5 * in.Count())))},
                        {"request", FileRequest(UnmarkedReader(in.String()))},
                        {"checksums", false},
                        {"compressed", true}});
}

}  // namespace

Value UpgradePlan(std::string_view attribute) {
  UnmarkedReader in(attribute);
  const auto read_schema = [&] {
    return Value::Record(
        {{"path", in.String()}, {"format", in.Integer()}, {"header", ReadBytes(in)}});
  };
  Value::Fields plan = {{"read_mode", in.Integer()},
                        {"schemas", ReadList(in, read_schema)},
                        {"partitions", ReadList(in, [&] { return ReadBytes(in); })},
                        {"files", ReadList(in, [&] { return ReadFile(in); })}};
  std::string batches;
  Value::List requests;
  while (!in.empty()) {
    batches += in.Integers(4);
    const UnmarkedReader request(in.String());
    if (!request.empty()) requests.push_back(BatchRequest(request));
  }
  plan.emplace_back("batches", Value::Bytes(std::move(batches)));
  plan.emplace_back("requests", std::move(requests));
  return Value::Record(std::move(plan));
}

}  // namespace tf_arrow
