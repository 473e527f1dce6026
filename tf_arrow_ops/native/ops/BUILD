package(default_visibility = ["//tf_arrow_ops:__subpackages__"])

cc_library(
    name = "kernel",
    srcs = ["kernel.cc"],
    hdrs = [
        "decode_event.h",
        "kernel.h",
    ],
    deps = [
        "//common:entry",
        "//common:events",
        "//common:tensorflow_api",
        "//tf_arrow_ops/native/convert:tensor_sink",
    ],
    alwayslink = True,
)

cc_library(
    name = "registrar",
    srcs = ["registrar.cc"],
    deps = ["//common:loaded_library"],
    alwayslink = True,
)

cc_library(
    name = "ops",
    srcs = [
        "cursor_pool.cc",
        "cursor_pool.h",
        "dataset_ops.cc",
        "record_batch_op.cc",
        "schedule_entries.cc",
        "tensor_ops.cc",
    ],
    deps = [
        ":kernel",
        "//common:entry",
        "//tf_arrow_ops/native/convert:ipc_converter",
        "//tf_arrow_ops/native/dataset:cursor",
        "//tf_arrow_ops/native/dataset:plan",
        "//tf_arrow_ops/native/ipc:tensor_message",
        "//tf_arrow_ops/native/schedule:lane_walk",
    ],
    alwayslink = True,
)
