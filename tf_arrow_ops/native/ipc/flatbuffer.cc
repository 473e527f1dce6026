#include "tf_arrow_ops/native/ipc/flatbuffer.h"

#include <algorithm>

namespace tf_arrow {
namespace {

void Require(std::string_view buffer, int64_t position, int64_t bytes) {
  if (position < 0 || position + bytes > static_cast<int64_t>(buffer.size())) {
    Corrupt("corrupt metadata: it points to byte ", position + bytes, " of ", buffer.size());
  }
}

template <typename T>
int64_t Read(std::string_view buffer, int64_t position) {
  Require(buffer, position, sizeof(T));
  return Load<T>(buffer.data() + position);
}

int64_t Follow(std::string_view buffer, int64_t position) {
  return position + Read<uint32_t>(buffer, position);
}

}  // namespace

Vector::Vector(std::string_view buffer, int64_t position, int64_t item_bytes)
    : buffer_(buffer),
      start_(position + 4),
      size_(Read<uint32_t>(buffer, position)),
      item_bytes_(item_bytes) {
  Require(buffer, start_, size_ * item_bytes);
}

int64_t Vector::ItemPosition(int64_t index) const {
  if (index < 0 || index >= size_) {
    Corrupt("corrupt metadata: expected at least ", index + 1, " entries in a list of ", size_);
  }
  return start_ + index * item_bytes_;
}

Table Vector::TableAt(int64_t index) const {
  return {buffer_, Follow(buffer_, ItemPosition(index))};
}

Table::Table(std::string_view buffer, int64_t position)
    : buffer_(buffer),
      position_(position),
      vtable_(position - Read<int32_t>(buffer, position)),
      vtable_bytes_(Read<uint16_t>(buffer, vtable_)) {}

Table Table::Root(std::string_view buffer) { return {buffer, Follow(buffer, 0)}; }

int64_t Table::FieldPosition(int id, int64_t bytes) const {
  const int64_t entry = 4 + 2 * int64_t{id};
  if (entry + 2 > vtable_bytes_) return 0;
  const int64_t offset = Read<uint16_t>(buffer_, vtable_ + entry);
  if (offset == 0) return 0;
  Require(buffer_, position_ + offset, bytes);
  return position_ + offset;
}

std::string_view Table::operator[](StructField field) const {
  const int64_t position = FieldPosition(field.id, field.bytes);
  return position == 0 ? std::string_view() : buffer_.substr(position, field.bytes);
}

Table Table::operator[](TableField field) const {
  const int64_t position = FieldPosition(field.id, 4);
  return position == 0 ? Table() : Table(buffer_, Follow(buffer_, position));
}

Vector Table::operator[](VectorField field) const {
  const int64_t position = FieldPosition(field.id, 4);
  return position == 0 ? Vector() : Vector(buffer_, Follow(buffer_, position), field.item_bytes);
}

void FlatBuilder::PadUntil(int64_t step, int64_t remainder) {
  bytes_.resize(RoundUp(size() + step - remainder, step) - step + remainder);
}

void FlatBuilder::AddTable(Link from, std::initializer_list<Slot> slots) {
  int64_t ids = 0;
  for (const Slot& slot : slots) ids = std::max<int64_t>(ids, slot.id + 1);
  PadUntil(2, 0);
  const int64_t vtable = size();
  bytes_.append(4 + 2 * ids, '\0');
  PadUntil(4, 0);
  const int64_t table = size();
  bytes_.append(4, '\0');
  for (const Slot& slot : slots) {
    PadUntil(std::min<int64_t>(8, static_cast<int64_t>(slot.bytes.size())), 0);
    Store<uint16_t>(vtable + 4 + 2 * int64_t{slot.id}, size() - table);
    if (slot.link != nullptr) *slot.link = size();
    bytes_ += slot.bytes;
  }
  Store<uint16_t>(vtable, 4 + 2 * ids);
  Store<uint16_t>(vtable + 2, size() - table);
  Store<int32_t>(table, table - vtable);
  Store<uint32_t>(from, table - from);
}

void FlatBuilder::BeginVector(Link from, int64_t count) {
  PadUntil(8, 4);  // The items, after the count, are then aligned for any type.
  const int64_t position = size();
  bytes_.append(4, '\0');
  Store<uint32_t>(position, count);
  Store<uint32_t>(from, position - from);
}

void FlatBuilder::AddVector(Link from, const void* items, int64_t count, int64_t item_bytes) {
  BeginVector(from, count);
  if (count > 0) bytes_.append(static_cast<const char*>(items), count * item_bytes);
}

void FlatBuilder::AddString(Link from, std::string_view text) {
  AddVector(from, text.data(), static_cast<int64_t>(text.size()), 1);
  bytes_.push_back('\0');
}

void FlatBuilder::AddForeignTable(Link from, std::string_view buffer, int64_t position) {
  PadUntil(8, 0);
  Store<uint32_t>(from, size() + position - from);
  bytes_ += buffer;
}

FlatBuilder::Link FlatBuilder::AddTables(Link from, int64_t count) {
  BeginVector(from, count);
  const Link first = size();
  bytes_.append(4 * count, '\0');
  return first;
}

}  // namespace tf_arrow
