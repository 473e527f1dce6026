load("//tools/bazel:native.bzl", "unit_test")

package(default_visibility = ["//tf_arrow_ops:__subpackages__"])

cc_library(
    name = "base",
    srcs = ["allocation.cc"],
    hdrs = [
        "allocation.h",
        "bytes.h",
        "error.h",
        "limits.h",
    ],
    deps = ["//common:status"],
)

unit_test(
    name = "allocation_test",
    srcs = ["allocation_test.cc"],
    tags = ["threads"],
    deps = [":base"],
)

cc_library(
    name = "byte_source",
    srcs = ["byte_source.cc"],
    hdrs = ["byte_source.h"],
    deps = [":base"],
)

cc_library(
    name = "parallel_for",
    srcs = ["parallel_for.cc"],
    hdrs = ["parallel_for.h"],
    linkopts = ["-pthread"],
)

cc_library(
    name = "attribute",
    hdrs = ["attribute.h"],
    deps = [
        ":base",
        "//common:value",
    ],
)
