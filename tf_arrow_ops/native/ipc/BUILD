load("//tools/bazel:native.bzl", "fuzzer", "unit_test")

package(default_visibility = ["//tf_arrow_ops:__subpackages__"])

cc_library(
    name = "flatbuffer",
    srcs = ["flatbuffer.cc"],
    hdrs = [
        "fields.h",
        "flatbuffer.h",
    ],
    deps = ["//tf_arrow_ops/native/base"],
)

cc_library(
    name = "message",
    srcs = ["message.cc"],
    hdrs = ["message.h"],
    deps = [":flatbuffer"],
)

cc_library(
    name = "schema",
    srcs = ["schema.cc"],
    hdrs = ["schema.h"],
    deps = [":message"],
)

cc_library(
    name = "tensor_message",
    srcs = ["tensor_message.cc"],
    hdrs = ["tensor_message.h"],
    deps = [":schema"],
)

cc_library(
    name = "stored_message",
    srcs = [
        "checksums.cc",
        "shard.cc",
        "stored_message.cc",
    ],
    hdrs = [
        "block.h",
        "checksums.h",
        "shard.h",
        "stored_message.h",
    ],
    deps = [
        ":message",
        "//tf_arrow_ops/native/base:byte_source",
    ],
)

cc_library(
    name = "file_index",
    srcs = ["file_index.cc"],
    hdrs = ["file_index.h"],
    deps = [
        ":schema",
        ":stored_message",
        "//tf_arrow_ops/native/base:parallel_for",
    ],
)

cc_library(
    name = "array_access",
    hdrs = ["array_access.h"],
    deps = [
        "//tf_arrow_ops/native/base",
        "@deps//:arrow_c_data",
    ],
)

cc_library(
    name = "record_batch",
    srcs = [
        "batch_layout.cc",
        "batch_layout.h",
        "decompress.cc",
        "record_batch.cc",
        "row_slice.cc",
        "validate.cc",
        "validate.h",
    ],
    hdrs = [
        "decompress.h",
        "record_batch.h",
        "row_slice.h",
    ],
    deps = [
        ":array_access",
        ":file_index",
        "@deps//:lz4",
        "@deps//:zstd",
    ],
)

unit_test(
    name = "schema_test",
    srcs = ["schema_test.cc"],
    deps = [":schema"],
)

fuzzer(
    name = "tensor_fuzzer",
    srcs = ["tensor_fuzzer.cc"],
    deps = [":tensor_message"],
)
