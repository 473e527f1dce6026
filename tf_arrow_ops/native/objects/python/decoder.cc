#include "tf_arrow_ops/native/objects/python/decoder.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "tf_arrow_ops/native/objects/legacy.h"
#include "tf_arrow_ops/native/objects/nesting.h"
#include "tf_arrow_ops/native/objects/python/numpy_api.h"

namespace tf_arrow::objects {
namespace {

// Nothing that the decoder makes is garbage, yet before Python 3.12 making containers starts
// collections, which take longer than the decoding. Python code always runs with the collector on.
class CollectorPause {
 public:
  CollectorPause() : was_enabled_(PyGC_Disable() != 0) {}
  CollectorPause(const CollectorPause&) = delete;
  CollectorPause& operator=(const CollectorPause&) = delete;
  ~CollectorPause() {
    if (was_enabled_) PyGC_Enable();
  }

  template <typename... Objects>
  Reference CallPython(PyObject* function, Objects*... arguments) {
    if (std::exchange(was_enabled_, false)) PyGC_Enable();
    Reference result = Call(function, arguments...);
    was_enabled_ = PyGC_Disable() != 0;
    return result;
  }

 private:
  bool was_enabled_;
};

bool HasPrefix(std::string_view text, std::string_view prefix) {
  return text.substr(0, prefix.size()) == prefix;
}

Reference NewText(Kind kind, std::string_view text) {
  const auto size = static_cast<Py_ssize_t>(text.size());
  return Reference::Take(kind == Kind::kStr ? PyUnicode_DecodeUTF8(text.data(), size, nullptr)
                                            : PyBytes_FromStringAndSize(text.data(), size));
}

// Three budgets keep time and memory in proportion to the bytes, wherever their offsets point:
// for items and text, for tensors, and for the work that a shared value causes each time it is
// hashed, or copied by a restorer. Bytes that we wrote never exceed the first two.
class Decoder {
 public:
  Decoder(const Document& document, const DecoderHooks& hooks)
      : document_(document),
        hooks_(hooks),
        numpy_(hooks.numpy_api),
        content_left_(document.content_size()),
        tensor_bytes_left_(document.stored_bytes()),
        repeats_left_(kRepeatFloor + kRepeatRatio * document.stored_bytes()) {}

  [[gnu::always_inline]] Reference Load(Row row) {
    const Value value = document_.At(row);
    return document_.IsShared(row) ? LoadShared(row, value) : Build(value, nullptr);
  }

  Reference LoadEntry(PyObject* key) {
    const Row root = document_.Unwrap(kRoot);
    if (document_.IsShared(root)) {  // An entry that leads back to its dict is built once more.
      content_left_ *= 2;
      tensor_bytes_left_ *= 2;
    }
    Reference entry = FindEntry(document_.At(root), key);
    const auto whole = shared_.find(root);
    if (whole == shared_.end()) return entry;
    return Reference::Take(PyObject_GetItem(whole->second.object.get(), key));
  }

 private:
  Reference FindEntry(const Value& dict, PyObject* key) {
    if (dict.kind() != Kind::kDict) {
      Fail(Code::kInvalidArgument, "key needs a stored dict, found ", document_.Describe(dict));
    }
    if (const std::optional<Key> plain = PlainKey(key)) {
      if (const std::optional<Row> row = document_.Find(dict, *plain)) return Load(*row);
    }
    // Only Python knows which other values are equal.
    const Items items = dict.items();
    for (int64_t i = 0; i + 1 < items.size(); i += 2) {
      if (document_.At(items[i]).kind() == Kind::kStr) continue;
      if (Check(PyObject_RichCompareBool(LoadKey(items[i]).get(), key, Py_EQ)) != 0)
        return Load(items[i + 1]);
    }
    PyErr_SetObject(PyExc_KeyError, Reference::Take(PyTuple_Pack(1, key)).get());
    throw PythonError();
  }

  static constexpr int64_t kRepeatFloor = int64_t{1} << 24;
  static constexpr int64_t kRepeatRatio = 16;
  static constexpr int64_t kHeavy = int64_t{1}
                                    << 30;  // Weights stop here, so sums cannot overflow.

  struct Shared {
    Reference object;  // Of an unfinished value, only a list's or a dict's is set.
    int height = 0;
    int64_t weight = 1;  // How many values hashing it visits.
    int64_t size = 0;    // Its own items or bytes.
  };

  static std::optional<Key> PlainKey(PyObject* key) {
    if (PyUnicode_Check(key)) {
      const std::string_view text = Utf8(key);
      if (text.data() != nullptr) return text;
    } else if (PyLong_Check(key)) {
      int overflow = 0;
      const int64_t number = PyLong_AsLongLongAndOverflow(key, &overflow);
      if (overflow == 0) return number;
    }
    return std::nullopt;
  }

  static void Spend(int64_t& budget, int64_t amount) {
    budget -= amount;
    if (budget < 0) Corrupt("the values add up to more than the bytes that hold them");
  }

  void SpendOnRepeats(int64_t amount) {
    repeats_left_ -= amount;
    if (repeats_left_ < 0 && !hooks_.trusted) {
      Fail(Code::kResourceExhausted,
           "shared values would be hashed or copied far more often than the size of the bytes "
           "explains; allow_pickle=True lifts this limit for bytes that you trust");
    }
  }

  [[gnu::noinline]] Reference LoadShared(Row row, Value value) {
    auto& [recent_row, recent] = recent_[row % recent_.size()];
    bool is_new = false;
    if (recent == nullptr || recent_row != row) {
      const auto [place, inserted] = shared_.try_emplace(row);
      is_new = inserted;
      recent_row = row;
      recent = &place->second;
    }
    Shared& shared = *recent;
    if (is_new) {
      const int64_t weight_before = weight_;
      shared.height = nesting_.Measure([&] { shared.object = Build(value, &shared); });
      shared.weight = std::clamp<int64_t>(weight_ - weight_before, 1, kHeavy);
      shared.size = OwnSize(value);
      repeated_size_ = 0;
    } else {
      if (shared.object.get() == nullptr) Corrupt("a ", NameOf(value.kind()), " contains itself");
      nesting_.Revisit(shared.height);
      weight_ += shared.weight;
      repeated_size_ = shared.size;
    }
    return Reference::Share(shared.object.get());
  }

  int64_t OwnSize(const Value& value) const {
    if (IsText(value.kind())) return static_cast<int64_t>(value.text().size());
    if (value.kind() == Kind::kTensor) return document_.TensorOf(value).data.size;
    return HasItems(value.kind()) ? value.items().size() : 0;
  }

  Reference LoadKey(Row row) {
    const int64_t weight_before = weight_;
    Reference key = Load(row);
    SpendOnRepeats(weight_ - weight_before);
    return key;
  }

  // Inlined, so that the loop over a container's items makes no call of ours for a scalar.
  [[gnu::always_inline]] Reference Build(const Value& value, Shared* shared) {
    switch (value.kind()) {
      case Kind::kNone:
        return Reference::Share(Py_None);
      case Kind::kBool:
        return Reference::Share(value.boolean() ? Py_True : Py_False);
      case Kind::kInt:
        return Reference::Take(PyLong_FromLongLong(value.integer()));
      case Kind::kFloat:
        return Reference::Take(PyFloat_FromDouble(value.real()));
      case Kind::kStr:
      case Kind::kBytes: {
        const std::string_view text = value.text();
        Spend(content_left_, static_cast<int64_t>(text.size()));
        return NewText(value.kind(), text);
      }
      case Kind::kTensor:
        return BuildTensor(value);
      default:
        return BuildContainer(value, shared);
    }
  }

  [[gnu::noinline]] Reference BuildContainer(Value value, Shared* shared) {
    const Items items = value.items();
    Spend(content_left_, items.size());
    weight_ += items.size();
    nesting_.Enter();
    Reference result;
    switch (value.kind()) {
      case Kind::kList:
        result = BuildList(items, shared);
        break;
      case Kind::kTuple:
        result = Reference::Take(PyTuple_New(items.size()));
        for (int64_t i = 0; i < items.size(); ++i)
          Check(PyTuple_SetItem(result.get(), i, Load(items[i]).release()));
        break;
      case Kind::kDict:
        result = BuildDict(items, shared);
        break;
      case Kind::kObject:
        result = BuildObject(document_.TypeName(value), items);
        break;
      default:
        result = Reference::Take(value.kind() == Kind::kSet ? PySet_New(nullptr)
                                                            : PyFrozenSet_New(nullptr));
        for (int64_t i = 0; i < items.size(); ++i)
          Check(PySet_Add(result.get(), LoadKey(items[i]).get()));
    }
    nesting_.Leave();
    return result;
  }

  Reference BuildList(const Items& items, Shared* shared) {
    Reference list = Reference::Take(PyList_New(shared ? 0 : items.size()));
    if (shared) {  // Its own items can reach it, so it must never hold a null.
      shared->object = Reference::Share(list.get());
      for (int64_t i = 0; i < items.size(); ++i)
        Check(PyList_Append(list.get(), Load(items[i]).get()));
    } else {
      for (int64_t i = 0; i < items.size(); ++i)
        Check(PyList_SetItem(list.get(), i, Load(items[i]).release()));
    }
    return list;
  }

  Reference BuildDict(const Items& items, Shared* shared) {
    if (items.size() % 2 != 0) Corrupt("a dict has a key without a value");
    Reference dict = Reference::Take(PyDict_New());
    if (shared) shared->object = Reference::Share(dict.get());
    for (int64_t i = 0; i < items.size(); i += 2) {
      const Reference key = LoadKey(items[i]);
      Check(PyDict_SetItem(dict.get(), key.get(), Load(items[i + 1]).get()));
    }
    return dict;
  }

  Reference BuildObject(std::string_view type, const Items& items) {
    // The restorers of the old format walk nested parts, which is only bounded where none is
    // shared.
    if (HasPrefix(type, kLegacyPrefix) && !document_.is_legacy()) {
      Corrupt("an object has a type that only pyarrow.serialize's format has");
    }
    const bool copies_parts = type != "registered" && type != "pickle";
    const int64_t weight_before = weight_;
    const Reference name = Load(items[0]);
    const Reference parts = Reference::Take(PyTuple_New(items.size() - 1));
    for (int64_t i = 1; i < items.size(); ++i) {
      Check(PyTuple_SetItem(parts.get(), i - 1, Load(items[i]).release()));
      if (copies_parts && document_.IsShared(items[i])) SpendOnRepeats(repeated_size_);
    }
    // These libraries hash and print labels, however deep.
    if (HasPrefix(type, "pandas.") || type == "numpy.struct")
      SpendOnRepeats(weight_ - weight_before);
    Reference object = pause_.CallPython(hooks_.restore, name.get(), parts.get());
    if (PyType_GetSlot(Py_TYPE(object.get()), Py_tp_hash) ==
        PyType_GetSlot(&PyBaseObject_Type, Py_tp_hash)) {
      weight_ = weight_before;  // It is hashed by its address.
    }
    return object;
  }

  [[gnu::noinline]] Reference BuildTensor(Value value) {
    const Tensor tensor = document_.TensorOf(value);
    Spend(tensor_bytes_left_, tensor.data.size + kAlignment);
    for (const Kind kind : {Kind::kStr, Kind::kBytes}) {
      if (tensor.dtype == NameOf(kind)) return NewText(kind, tensor.data.view());
    }
    return numpy_.View(tensor, Dtype(tensor), hooks_.base);
  }

  PyObject* Dtype(const Tensor& tensor) {
    auto& [dtype, item_bytes] = dtypes_[tensor.dtype];
    if (dtype.get() == nullptr) {
      dtype = pause_.CallPython(hooks_.named_dtype, NewText(Kind::kStr, tensor.dtype).get());
      item_bytes =
          PyLong_AsLongLong(Reference::Take(PyObject_GetAttrString(dtype.get(), "itemsize")).get());
    }
    if (item_bytes != tensor.item_bytes) Corrupt("a tensor's items are not as wide as its dtype");
    return dtype.get();
  }

  const Document& document_;
  const DecoderHooks& hooks_;
  NumpyApi numpy_;
  CollectorPause pause_;
  Nesting nesting_;
  int64_t content_left_;
  int64_t tensor_bytes_left_;
  int64_t repeats_left_;
  int64_t weight_ = 0;         // Items met so far, with a shared value's counted every time.
  int64_t repeated_size_ = 0;  // Of the shared value last loaded, unless that was its first time.
  std::unordered_map<Row, Shared> shared_;
  std::array<std::pair<Row, Shared*>, 64> recent_ = {};  // Records repeat the same few keys.
  std::unordered_map<std::string_view, std::pair<Reference, int64_t>> dtypes_;
};

}  // namespace

Reference Decode(const Document& document, const DecoderHooks& hooks, PyObject* key) {
  Decoder decoder(document, hooks);
  return key == nullptr ? decoder.Load(kRoot) : decoder.LoadEntry(key);
}

}  // namespace tf_arrow::objects
