load("//tools/bazel:native.bzl", "fuzzer", "unit_test")

package(default_visibility = ["//tf_arrow_ops:__subpackages__"])

cc_library(
    name = "workers",
    srcs = ["workers.cc"],
    hdrs = ["workers.h"],
    linkopts = ["-pthread"],
    deps = ["//tf_arrow_ops/native/source"],
)

cc_library(
    name = "plan",
    srcs = [
        "plan.cc",
        "plan_v1.cc",
        "plan_v1.h",
    ],
    hdrs = ["plan.h"],
    deps = [
        "//tf_arrow_ops/native/convert:converter",
        "//tf_arrow_ops/native/ipc:record_batch",
        "//tf_arrow_ops/native/schedule",
        "//tf_arrow_ops/native/source",
    ],
)

cc_library(
    name = "cursor",
    srcs = [
        "cursor.cc",
        "loader.cc",
        "message_cache.cc",
        "message_cache.h",
        "read_ahead.cc",
    ],
    hdrs = [
        "cursor.h",
        "loader.h",
        "read_ahead.h",
    ],
    deps = [
        ":plan",
        ":walk",
        ":workers",
    ],
)

unit_test(
    name = "workers_test",
    srcs = ["workers_test.cc"],
    tags = ["threads"],
    deps = [":workers"],
)

fuzzer(
    name = "plan_fuzzer",
    srcs = ["plan_fuzzer.cc"],
    deps = [":plan"],
)

cc_library(
    name = "walk",
    hdrs = ["walk.h"],
)
