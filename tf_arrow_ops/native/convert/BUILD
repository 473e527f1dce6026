load("//tools/bazel:native.bzl", "fuzzer", "unit_test")

package(default_visibility = ["//tf_arrow_ops:__subpackages__"])

cc_library(
    name = "tensor_sink",
    hdrs = [
        "tensor_sink.h",
        "text.h",
    ],
    deps = ["//tf_arrow_ops/native/base"],
)

cc_library(
    name = "converter",
    srcs = [
        "converter.cc",
        "leaves.cc",
        "leaves.h",
        "packed_rows.cc",
        "runs.cc",
        "runs.h",
    ],
    hdrs = [
        "chunk.h",
        "converter.h",
        "packed_rows.h",
    ],
    deps = [
        ":tensor_sink",
        "//tf_arrow_ops/native/base:attribute",
        "//tf_arrow_ops/native/ipc:array_access",
        "//tf_arrow_ops/native/ipc:schema",
    ],
)

cc_library(
    name = "ipc_converter",
    srcs = ["ipc_converter.cc"],
    hdrs = ["ipc_converter.h"],
    deps = [
        ":converter",
        "//tf_arrow_ops/native/ipc:record_batch",
    ],
)

cc_library(
    name = "memory_sink",
    testonly = True,
    hdrs = ["memory_sink.h"],
    deps = [":tensor_sink"],
)

unit_test(
    name = "converter_test",
    srcs = ["converter_test.cc"],
    deps = [
        ":converter",
        ":memory_sink",
    ],
)

fuzzer(
    name = "ipc_fuzzer",
    srcs = ["ipc_fuzzer.cc"],
    deps = [
        ":ipc_converter",
        ":memory_sink",
    ],
)
