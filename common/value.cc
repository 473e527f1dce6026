#include "common/value.h"

#include <cstring>

#include "common/status.h"

namespace tf_ingest {
namespace {

constexpr int kMostDepth = 32;

[[noreturn]] void Refuse(const std::string& message) {
  throw Error(Code::kInvalidArgument, message);
}

template <typename T>
void AppendScalar(std::string& out, T scalar) {
  out.append(reinterpret_cast<const char*>(&scalar), sizeof(scalar));
}

void AppendString(std::string& out, const std::string& string) {
  AppendScalar<uint64_t>(out, string.size());
  out += string;
}

std::string_view TakeBytes(std::string_view& rest, uint64_t count) {
  if (count > rest.size()) Refuse("an encoded value is cut short");
  const std::string_view taken = rest.substr(0, count);
  rest.remove_prefix(count);
  return taken;
}

template <typename T>
T TakeScalar(std::string_view& rest) {
  T scalar;
  std::memcpy(&scalar, TakeBytes(rest, sizeof(scalar)).data(), sizeof(scalar));
  return scalar;
}

std::string_view TakeString(std::string_view& rest) {
  const auto count = TakeScalar<uint64_t>(rest);
  return TakeBytes(rest, count);
}

}  // namespace

Value::Value(const Value&) = default;
Value::Value(Value&&) noexcept = default;
Value& Value::operator=(const Value&) = default;
Value& Value::operator=(Value&&) noexcept = default;
Value::~Value() = default;

Value Value::Bytes(std::string bytes) {
  Value value(std::move(bytes));
  value.kind_ = Kind::kBytes;
  return value;
}

Value Value::Record(Fields fields) {
  Value value;
  value.kind_ = Kind::kRecord;
  for (auto& [name, item] : fields) {
    value.names_.push_back(std::move(name));
    value.items_.push_back(std::move(item));
  }
  return value;
}

void Value::Expect(Kind kind) const {
  if (kind_ == kind) return;
  Refuse(std::string("expected a value of kind '") + static_cast<char>(kind) + "', found '" +
         static_cast<char>(kind_) + "'");
}

int64_t Value::integer(int64_t least, int64_t most) const {
  Expect(Kind::kInteger);
  if (integer_ < least || integer_ > most) {
    Refuse("expected " + std::to_string(least) + " to " + std::to_string(most) + ", found " +
           std::to_string(integer_));
  }
  return integer_;
}

double Value::number() const {
  return kind_ == Kind::kNumber ? number_ : static_cast<double>(integer());
}

const std::string& Value::string() const {
  if (kind_ != Kind::kBytes) Expect(Kind::kText);
  return string_;
}

const Value::List& Value::list() const {
  Expect(Kind::kList);
  return items_;
}

const Value* Value::Find(std::string_view name) const {
  Expect(Kind::kRecord);
  for (size_t i = 0; i < names_.size(); ++i) {
    if (names_[i] == name) return &items_[i];
  }
  return nullptr;
}

const Value& Value::operator[](std::string_view name) const {
  const Value* found = Find(name);
  if (found == nullptr) Refuse("no field is called " + std::string(name));
  return *found;
}

bool Value::operator==(const Value& other) const {
  return kind_ == other.kind_ && integer_ == other.integer_ && number_ == other.number_ &&
         string_ == other.string_ && items_ == other.items_ && names_ == other.names_;
}

void Value::AppendTo(std::string& out) const {
  out += static_cast<char>(kind_);
  switch (kind_) {
    case Kind::kNull:
      return;
    case Kind::kInteger:
      return AppendScalar(out, integer_);
    case Kind::kNumber:
      return AppendScalar(out, number_);
    case Kind::kText:
    case Kind::kBytes:
      return AppendString(out, string_);
    case Kind::kList:
    case Kind::kRecord:
      AppendScalar<uint64_t>(out, items_.size());
      for (size_t i = 0; i < items_.size(); ++i) {
        if (kind_ == Kind::kRecord) AppendString(out, names_[i]);
        items_[i].AppendTo(out);
      }
  }
}

std::string Value::Encode() const {
  std::string out;
  AppendTo(out);
  return out;
}

Value Value::Take(std::string_view& rest, int depth) {
  if (depth > kMostDepth) Refuse("an encoded value is nested too deeply");
  Value value;
  value.kind_ = TakeScalar<Kind>(rest);
  switch (value.kind_) {
    case Kind::kNull:
      return value;
    case Kind::kInteger:
      value.integer_ = TakeScalar<int64_t>(rest);
      return value;
    case Kind::kNumber:
      value.number_ = TakeScalar<double>(rest);
      return value;
    case Kind::kText:
    case Kind::kBytes:
      value.string_ = TakeString(rest);
      return value;
    case Kind::kList:
    case Kind::kRecord:
      for (auto left = TakeScalar<uint64_t>(rest); left > 0; --left) {
        if (value.kind_ == Kind::kRecord) value.names_.emplace_back(TakeString(rest));
        value.items_.push_back(Take(rest, depth + 1));
      }
      return value;
  }
  Refuse("an encoded value has an unknown tag");
}

Value Value::Decode(std::string_view bytes) {
  Value value = Take(bytes, 0);
  if (!bytes.empty()) Refuse("an encoded value has bytes after its end");
  return value;
}

}  // namespace tf_ingest
