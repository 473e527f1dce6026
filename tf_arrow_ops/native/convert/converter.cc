#include "tf_arrow_ops/native/convert/converter.h"

#include <algorithm>
#include <array>
#include <optional>
#include <unordered_map>
#include <utility>

#include "tf_arrow_ops/native/base/attribute.h"
#include "tf_arrow_ops/native/convert/leaves.h"
#include "tf_arrow_ops/native/convert/runs.h"
#include "tf_arrow_ops/native/ipc/array_access.h"

namespace tf_arrow {
namespace {

void ListTensors(const Field& column, std::vector<const Field*>& tensors) {
  const Field& field = ValueField(column);
  if (field.is_variable_shape_tensor) {
    tensors.insert(tensors.end(), field.children[1].width, nullptr);
    return ListTensors(field.children[0].children[0], tensors);
  }
  switch (field.layout) {
    case Layout::kNull:
    case Layout::kSparseUnion:
    case Layout::kDenseUnion:
      Fail(Code::kUnimplemented, "'", field.name, "' is a ", TensorSignature(field));
    case Layout::kList:
    case Layout::kListView:
      tensors.push_back(nullptr);
      [[fallthrough]];
    case Layout::kFixedList:
    case Layout::kStruct:
      for (const Field& child : field.children) ListTensors(child, tensors);
      return;
    default:
      tensors.push_back(&field);
  }
}

// The values of element `index` of a run of lists.
Run ListAt(const Run& run, int64_t index) {
  const int64_t width = run.field->width;
  const int64_t at = run.first() + index;
  const int64_t from = IntegerAt(run.array->buffers[1], width, at);
  return run.InChild(0, from,
                     run.field->layout == Layout::kListView
                         ? IntegerAt(run.array->buffers[2], width, at)
                         : IntegerAt(run.array->buffers[1], width, at + 1) - from);
}

// Writes the split after each list of the run, and returns all their values.
template <typename Offset>
Run RebaseOffsets(const Run& run, int64_t base, int64_t* splits) {
  const void* offsets = run.array->buffers[1];
  const int64_t first = run.first();
  const int64_t count = run.count;
  const int64_t from = Load<Offset>(offsets, first);
  for (int64_t i = 0; i < count; ++i)
    splits[i] = Load<Offset>(offsets, first + i + 1) - from + base;
  return run.InChild(0, from, Load<Offset>(offsets, first + count) - from);
}

bool IsScalar(const Field& column) {
  const Field& field = ValueField(column);
  return field.children.empty() && field.layout != Layout::kStruct && ElementBytes(field) <= 8;
}

// Of one column.
class Conversion {
 public:
  Conversion(const NullRule* rules, Allowance& allowance, TensorSink& sink)
      : rule_(rules), allowance_(allowance), sink_(sink) {}

  // `shape` multiplies to the number of elements in `runs`.
  void Write(const Field& column, Runs& runs, const Shape& shape) {
    const Field& field = ValueField(column);
    runs.Resolve();
    if (field.is_variable_shape_tensor) return WriteVariableTensors(field, runs, shape);
    switch (field.layout) {
      case Layout::kStruct:
        for (size_t i = 0; i < field.children.size(); ++i) WriteChild(field, i, 1, runs, shape);
        return;
      case Layout::kFixedList: {
        Shape inner = shape;
        inner.push_back(field.width);
        return WriteChild(field, 0, field.width, runs, inner);
      }
      case Layout::kList:
      case Layout::kListView:
        return WriteLists(field, runs);
      default:
        return WriteLeaf(field, runs, TakeFill(runs), shape, allowance_, sink_);
    }
  }

 private:
  std::string_view TakeFill(const Runs& runs) {
    const NullRule& rule = *rule_++;
    if (rule.is_filled) return rule.text;
    for (const Run& run : runs) {
      if (run.is_null()) Fail(Code::kInvalidArgument, run.chunk->origin, ": ", rule.text);
    }
    return {};
  }

  // Returns the place after the leading zero.
  int64_t* AllocateSplits(int64_t lists) {
    const int64_t bytes = Multiply(lists + 1, sizeof(int64_t));
    allowance_.Spend(bytes);
    auto* splits = reinterpret_cast<int64_t*>(sink_.Allocate({lists + 1}, bytes));
    splits[0] = 0;
    return splits + 1;
  }

  void WriteChild(const Field& field, size_t child, int64_t width, const Runs& runs,
                  const Shape& shape) {
    Runs values(allowance_, runs.size());
    for (const Run& run : runs) {
      const int64_t count = Multiply(run.count, width);
      values.Append(run.is_null() ? run.Nulls(count)
                                  : run.InChild(child, run.first() * width, count));
    }
    Write(field.children[child], values, shape);
  }

  void WriteLists(const Field& field, const Runs& runs) {
    TakeFill(runs);
    int64_t* splits = AllocateSplits(runs.count());
    Runs values(allowance_, runs.size());
    for (const Run& run : runs) {
      if (run.is_null()) {
        std::fill_n(splits, run.count, values.count());
      } else if (run.field->layout == Layout::kListView) {
        for (int64_t i = 0; i < run.count; ++i) {
          values.Append(ListAt(run, i));
          splits[i] = values.count();
        }
      } else {
        values.Append(run.field->width == 4 ? RebaseOffsets<int32_t>(run, values.count(), splits)
                                            : RebaseOffsets<int64_t>(run, values.count(), splits));
      }
      splits += run.count;
    }
    Write(field.children[0], values, {values.count()});
  }

  void WriteVariableTensors(const Field& field, const Runs& runs, const Shape& shape) {
    const int64_t rank = field.children[1].width;
    allowance_.Spend(Multiply(runs.count(), 8 * rank));
    std::vector<int64_t> sizes;  // `rank` for each tensor, in logical order.
    Runs values(allowance_);
    for (const Run& run : runs) {
      if (run.is_null()) {
        sizes.insert(sizes.end(), run.count * rank, 0);
        if (rank == 0) values.Append(run);
        continue;
      }
      for (int64_t i = 0; i < run.count; ++i) AppendVariableTensor(run, i, sizes, values);
    }
    std::vector<int64_t> lists(rank == 0 ? 0 : runs.count(), 1);  // For each tensor, at this axis.
    for (int64_t axis = 0; axis < rank; ++axis) {
      TakeFill(runs);
      int64_t total = 0;
      for (const int64_t count : lists) total = Add(total, count);
      int64_t* splits = AllocateSplits(total);
      int64_t split = 0;
      for (size_t tensor = 0; tensor < lists.size(); ++tensor) {
        const int64_t size = sizes[tensor * rank + axis];
        for (int64_t i = 0; i < lists[tensor]; ++i) *splits++ = split = Add(split, size);
        lists[tensor] = Multiply(lists[tensor], size);
      }
    }
    Write(field.children[0].children[0], values, rank == 0 ? shape : Shape{values.count()});
  }

  static void AppendVariableTensor(const Run& run, int64_t index, std::vector<int64_t>& sizes,
                                   Runs& values) {
    const Run data = ListAt(run.InChild(0, run.first() + index, 1), 0);
    const Run stored_shape = run.InChild(1, run.first() + index, 1);
    const int64_t rank = stored_shape.field->width;
    const Run stored_sizes = stored_shape.InChild(0, stored_shape.first() * rank, rank);
    Shape shape(rank);
    Shape strides(rank);
    int64_t count = 1;
    for (int64_t axis = rank - 1; axis >= 0 && count >= 0; --axis) {
      shape[axis] = Load<int32_t>(stored_sizes.array->buffers[1], stored_sizes.first() + axis);
      strides[axis] = count;
      count = shape[axis] < 0 ? -1 : Multiply(count, shape[axis]);
    }
    if (count != data.count) {
      Corrupt(run.chunk->origin, ": a tensor in ", Quoted(run.field->name), " has ", data.count,
              " values, which do not fit its shape");
    }
    const std::vector<int64_t>& order = run.field->tensor_permutation;
    for (int64_t axis = 0; axis < rank; ++axis) {
      sizes.push_back(shape[order.empty() ? axis : order[axis]]);
    }
    if (order.empty()) return values.Append(data);
    for (int64_t logical = 0; logical < count; ++logical) {
      int64_t stored = 0;
      for (int64_t axis = rank - 1, rest = logical; axis >= 0; --axis) {
        stored += rest % shape[order[axis]] * strides[order[axis]];
        rest /= shape[order[axis]];
      }
      values.Append({data.chunk, data.field, data.array, data.start + stored, 1});
    }
  }

  const NullRule* rule_;
  Allowance& allowance_;
  TensorSink& sink_;
};

// What decompression let through needs room to be converted, but not a second full allowance.
Allowance AllowanceFor(const std::vector<Rows>& rows) {
  std::vector<const Chunk*> chunks;
  std::array<const Chunk*, 509> seen{};  // Keeps most repeats out of the sort.
  for (const Rows& some : rows) {
    const Chunk*& known = seen[reinterpret_cast<uintptr_t>(some.chunk) % seen.size()];
    if (std::exchange(known, some.chunk) != some.chunk) chunks.push_back(some.chunk);
  }
  std::sort(chunks.begin(), chunks.end());
  chunks.erase(std::unique(chunks.begin(), chunks.end()), chunks.end());
  int64_t stored = 0;
  for (const Chunk* chunk : chunks) stored += chunk->stored_bytes + chunk->decoded_bytes / 16;
  return Allowance(stored);
}

// Runs `body`, and names a file and the column in an error that names no file.
template <typename Body>
void InColumn(const Field& column, const std::vector<Rows>& rows, const Body& body) {
  try {
    body();
  } catch (const Error& error) {
    const std::string_view message = error.what();
    const auto is_named = [&](const Rows& some) { return message.find(some.chunk->origin) == 0; };
    if (rows.empty() || std::any_of(rows.begin(), rows.end(), is_named)) throw;
    Fail(error.code(), rows[0].chunk->origin, ": column '", column.name, "': ", message);
  }
}

}  // namespace

std::vector<const Field*> FlatTensors(const Schema& columns) {
  std::vector<const Field*> tensors;
  for (const Field& column : columns) ListTensors(column, tensors);
  return tensors;
}

Converter::Converter(Schema columns, std::vector<NullRule> rules)
    : columns_(std::move(columns)), rules_(std::move(rules)) {
  const std::vector<const Field*> tensors = FlatTensors(columns_);
  bool fits = tensors.size() == rules_.size();
  for (size_t i = 0; fits && i < tensors.size(); ++i) {
    const int64_t width = tensors[i] == nullptr ? 0 : ElementBytes(*tensors[i]);
    fits = !rules_[i].is_filled || width == 0 || rules_[i].text.size() == size_t(width);
  }
  if (!fits) Fail(Code::kInvalidArgument, "the values for nulls do not fit the columns");
  std::vector<const Field*> before;
  for (const Field& column : columns_) {
    first_rules_.push_back(before.size());
    ListTensors(column, before);
    if (IsScalar(column)) layout_.Add(ElementBytes(ValueField(column)));
  }
}

Converter Converter::Read(std::string_view attribute) {
  std::vector<NullRule> rules;
  if (const std::optional<Value> marked = ReadMarked(attribute, 2)) {
    for (const Value& rule : (*marked)["nulls"].list()) {
      rules.push_back({rule["filled"].flag(), rule["text"].string()});
    }
    return {ParseSchemaMessage((*marked)["schema"].string()), std::move(rules)};
  }
  UnmarkedReader unmarked(attribute);
  Schema columns = ParseSchemaMessage(unmarked.String());
  rules.resize(unmarked.Count());
  for (NullRule& rule : rules) rule = {unmarked.Flag(), std::string(unmarked.String())};
  return {std::move(columns), std::move(rules)};
}

std::vector<size_t> Converter::Locate(const Schema& schema) const {
  std::unordered_multimap<std::string_view, size_t> by_name;
  for (size_t i = 0; i < schema.size(); ++i) by_name.emplace(schema[i].name, i);
  std::vector<size_t> positions;
  for (const Field& column : columns_) {
    const size_t count = by_name.count(column.name);
    if (count > 1) Fail(Code::kInvalidArgument, count, " columns are named '", column.name, "'");
    positions.push_back(count == 0 ? kAbsent : by_name.find(column.name)->second);
    if (count == 0) continue;
    if (schema[positions.back()].layout == Layout::kNull) {
      positions.back() = kAbsent;
      continue;
    }
    const std::string expected = TensorSignature(column);
    const std::string found = TensorSignature(schema[positions.back()]);
    if (found != expected) {
      Fail(Code::kInvalidArgument, "column '", column.name, "' is ", found, ", but ", expected,
           " was expected");
    }
  }
  return positions;
}

void Converter::WriteColumn(size_t column, const std::vector<Rows>& rows, Allowance& allowance,
                            TensorSink& sink) const {
  InColumn(columns_[column], rows, [&] {
    Runs runs(allowance, rows.size());
    for (const Rows& some : rows) {
      const auto& [field, array, is_constant] = some.chunk->columns[column];
      if (!is_constant) {
        runs.Append({some.chunk, field, array, some.start, some.count});
        continue;
      }
      for (int64_t row = 0; row < some.count; ++row) runs.Append({some.chunk, field, array, 0, 1});
    }
    Conversion(rules_.data() + first_rules_[column], allowance, sink)
        .Write(columns_[column], runs, {runs.count()});
  });
}

void Converter::Pack(Chunk& chunk, int64_t rows) const {
  const Allowance whole = AllowanceFor({{&chunk, 0, rows}});
  Allowance(whole).Spend(Multiply(rows, layout_.row_bytes));
  RowPacker packer(layout_);
  chunk.packed = MakeBytes(rows * layout_.row_bytes, 0, [&](char* out) {
    for (int64_t first = 0; first < rows; first += RowPacker::kRowsAtOnce) {
      const std::vector<Rows> some = {
          {&chunk, first, std::min(RowPacker::kRowsAtOnce, rows - first)}};
      Allowance allowance = whole;
      for (size_t i = 0; i < columns_.size(); ++i) {
        if (IsScalar(columns_[i])) WriteColumn(i, some, allowance, packer);
      }
      packer.Flush(some[0].count, out + first * layout_.row_bytes);
    }
  });
  if (layout_.cells.size() == columns_.size() && !packer.points_outside()) {
    chunk.columns.clear();
    chunk.memory = nullptr;
    chunk.decoded_bytes = 0;
  }
  chunk.decoded_bytes += chunk.packed.size;
}

void Converter::Convert(const std::vector<Rows>& rows, TensorSink& sink) const {
  Allowance allowance = AllowanceFor(rows);
  std::optional<UnpackedRows> scalars;
  if (!rows.empty() && rows[0].chunk->packed.owner) scalars.emplace(layout_, rows, allowance);
  for (size_t i = 0, cell = 0; i < columns_.size(); ++i) {
    if (scalars && IsScalar(columns_[i])) {
      InColumn(columns_[i], rows, [&] { scalars->Write(cell++, sink); });
    } else {
      WriteColumn(i, rows, allowance, sink);
    }
  }
}

}  // namespace tf_arrow
