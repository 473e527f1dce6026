// The extension module tf_arrow_ops._objects._native. Its signatures are in _native.pyi.
//
// Memory is passed as an address and a size, and the caller keeps it alive.
#include <memory>

#include "tf_arrow_ops/native/objects/python/decoder.h"
#include "tf_arrow_ops/native/objects/python/encoder.h"

namespace tf_arrow::objects {
namespace {

constexpr char kPlanName[] = "tf_arrow_ops.plan";
// Below this, taking the interpreter's lock back can cost more than the copy.
constexpr int64_t kUnlockedCopyBytes = int64_t{512} << 10;

// Messages can quote damaged bytes, which need not be UTF-8.
PyObject* Raise(PyObject* type, std::string_view message) {
  PyObject* text =
      PyUnicode_DecodeUTF8(message.data(), static_cast<Py_ssize_t>(message.size()), "replace");
  if (text != nullptr) PyErr_SetObject(type, text);
  Py_XDECREF(text);
  return nullptr;
}

template <typename Body>
PyObject* AtBoundary(PyObject* error_type, const Body& body) {
  Reference result;
  try {
    const Status outcome = Caught([&] { result = body(); });
    if (outcome.ok()) return result.release();
    return Raise(error_type, outcome.code() == Code::kDataLoss
                                 ? "cannot load the bytes: " + outcome.message()
                                 : outcome.message());
  } catch (const PythonError&) {
    return nullptr;
  }
}

Bytes BytesAt(unsigned long long address, long long size) {
  return {reinterpret_cast<const char*>(address), size, nullptr};
}

void DeletePlan(PyObject* capsule) {
  const std::unique_ptr<Plan> plan(static_cast<Plan*>(PyCapsule_GetPointer(capsule, kPlanName)));
}

PyObject* EncodeEntry(PyObject*, PyObject* arguments) {
  PyObject* root = nullptr;
  PyObject* error_type = nullptr;
  EncoderHooks hooks{};
  if (!PyArg_ParseTuple(arguments, "OOOOO", &root, &error_type, &hooks.reduce, &hooks.array_type,
                        &hooks.dtype_name)) {
    return nullptr;
  }
  return AtBoundary(error_type, [&] {
    std::unique_ptr<Plan> plan = Encode(root, hooks);
    const Reference capsule = Reference::Take(PyCapsule_New(plan.get(), kPlanName, DeletePlan));
    const long long size = plan.release()->size;
    return Reference::Take(Py_BuildValue("OL", capsule.get(), size));
  });
}

PyObject* CopyEntry(PyObject*, PyObject* arguments) {
  PyObject* capsule = nullptr;
  long long offset = 0;
  unsigned long long address = 0;
  long long size = 0;
  if (!PyArg_ParseTuple(arguments, "OLKL", &capsule, &offset, &address, &size)) return nullptr;
  const auto* plan = static_cast<const Plan*>(PyCapsule_GetPointer(capsule, kPlanName));
  if (plan == nullptr) return nullptr;

  PyThreadState* thread = size >= kUnlockedCopyBytes ? PyEval_SaveThread() : nullptr;
  const Status outcome =
      Caught([&] { plan->writer.Copy(offset, size, reinterpret_cast<char*>(address)); });
  if (thread != nullptr) PyEval_RestoreThread(thread);
  return outcome.ok() ? Reference::Share(Py_None).release()
                      : Raise(PyExc_ValueError, outcome.message());
}

// Damage also shows as Python's own complaints: a list used as a key, or text that is not UTF-8.
void BlameTheBytes(PyObject* error_type) {
  if (PyErr_ExceptionMatches(error_type)) return;
  if (!PyErr_ExceptionMatches(PyExc_TypeError) && !PyErr_ExceptionMatches(PyExc_ValueError) &&
      !PyErr_ExceptionMatches(PyExc_AttributeError) &&
      !PyErr_ExceptionMatches(PyExc_RecursionError) &&
      !PyErr_ExceptionMatches(PyExc_ArithmeticError)) {
    return;
  }
  PyObject* type = nullptr;
  PyObject* value = nullptr;
  PyObject* traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  PyErr_NormalizeException(&type, &value, &traceback);
  PyErr_Format(error_type, "cannot load the bytes: %S", value);
  Py_XDECREF(type);
  Py_XDECREF(value);
  Py_XDECREF(traceback);
}

PyObject* DecodeEntry(PyObject*, PyObject* arguments) {
  unsigned long long address = 0;
  long long size = 0;
  PyObject* error_type = nullptr;
  PyObject* fetch = nullptr;
  PyObject* key = nullptr;
  int trusted = 0;
  DecoderHooks hooks{};
  if (!PyArg_ParseTuple(arguments, "KLOOOOOOp|O", &address, &size, &error_type, &hooks.restore,
                        &hooks.named_dtype, &hooks.numpy_api, &hooks.base, &fetch, &trusted,
                        &key)) {
    return nullptr;
  }
  PyObject* result = AtBoundary(error_type, [&] {
    Source source{BytesAt(address, size), nullptr};
    hooks.trusted = trusted != 0;
    if (fetch != Py_None) {
      source.fetch = [fetch](long long offset, long long length) {
        Reference::Take(PyObject_CallFunction(fetch, "LL", offset, length));
      };
    }
    return Decode(Document(std::move(source)), hooks, key);
  });
  if (result == nullptr) BlameTheBytes(error_type);
  return result;
}

PyObject* CheckUncompressedEntry(PyObject*, PyObject* arguments) {
  unsigned long long address = 0;
  long long size = 0;
  if (!PyArg_ParseTuple(arguments, "KL", &address, &size)) return nullptr;
  return AtBoundary(PyExc_ValueError, [&] {
    CheckUncompressed(BytesAt(address, size));
    return Reference::Share(Py_None);
  });
}

PyMethodDef methods[] = {
    {"encode", EncodeEntry, METH_VARARGS, "Lays out an object; gives a plan and its size."},
    {"copy", CopyEntry, METH_VARARGS, "Writes a range of a plan's bytes."},
    {"decode", DecodeEntry, METH_VARARGS, "Builds an object, or one entry of it."},
    {"check_uncompressed", CheckUncompressedEntry, METH_VARARGS, "Refuses a compressed stream."},
    {},
};

PyModuleDef definition = {PyModuleDef_HEAD_INIT,
                          "_native",
                          "The hot paths of object serialization.",
                          0,
                          methods,
                          nullptr,
                          nullptr,
                          nullptr,
                          nullptr};

}  // namespace
}  // namespace tf_arrow::objects

PyMODINIT_FUNC PyInit__native() { return PyModuleDef_Init(&tf_arrow::objects::definition); }
