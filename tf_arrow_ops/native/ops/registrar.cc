// All of libtf_arrow_registrar.so. tf.load_op_library makes Python functions only for the ops that
// are registered while a library loads, and libtf_arrow_ops.so may have loaded before TensorFlow.

#include "common/loaded_library.h"

namespace {

[[gnu::constructor]] void RegisterOps() {
  if (void* found = tf_ingest::FindInLoadedLibrary("libtf_arrow_ops.so", "TfArrowRegisterOps")) {
    reinterpret_cast<void (*)()>(found)();
  }
}

}  // namespace
