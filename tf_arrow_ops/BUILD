load("//tools/bazel:native.bzl", "shared_library")

shared_library(
    name = "libtf_arrow_ops.so",
    exports = [
        "TfArrow*",
        "TfIngestAttachEventSink",
    ],
    deps = [
        "//tf_arrow_ops/native/objects:decode_object_op",
        "//tf_arrow_ops/native/ops",
        "//tf_arrow_ops/native/python",
    ],
)

shared_library(
    name = "libtf_arrow_registrar.so",
    exports = ["TfArrow*"],
    deps = ["//tf_arrow_ops/native/ops:registrar"],
)

filegroup(
    name = "shipped",
    srcs = [
        ":libtf_arrow_ops.so",
        ":libtf_arrow_registrar.so",
        "//tf_arrow_ops/_objects:_native.abi3.so",
    ],
    visibility = ["//visibility:public"],
)
