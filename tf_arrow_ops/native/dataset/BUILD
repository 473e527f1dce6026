load("//tools/bazel:native.bzl", "unit_test")

package(default_visibility = ["//tf_arrow_ops:__subpackages__"])

cc_library(
    name = "schedule",
    srcs = ["schedule.cc"],
    hdrs = [
        "permutation.h",
        "schedule.h",
    ],
    deps = ["//tf_arrow_ops/native/base:attribute"],
)

cc_library(
    name = "read_ahead",
    srcs = ["read_ahead.cc"],
    hdrs = ["read_ahead.h"],
    linkopts = ["-pthread"],
    deps = ["//tf_arrow_ops/native/convert:converter"],
)

cc_library(
    name = "cursor",
    srcs = [
        "cursor.cc",
        "loader.cc",
        "loader.h",
        "plan.cc",
        "plan_v1.cc",
        "plan_v1.h",
    ],
    hdrs = [
        "cursor.h",
        "plan.h",
    ],
    deps = [
        ":read_ahead",
        ":schedule",
        "//tf_arrow_ops/native/convert:converter",
        "//tf_arrow_ops/native/ipc:record_batch",
        "//tf_arrow_ops/native/source",
    ],
)

unit_test(
    name = "schedule_test",
    srcs = ["schedule_test.cc"],
    deps = [":schedule"],
)

unit_test(
    name = "read_ahead_test",
    srcs = ["read_ahead_test.cc"],
    tags = ["threads"],
    deps = [":read_ahead"],
)

cc_library(
    name = "walk",
    hdrs = ["walk.h"],
)
