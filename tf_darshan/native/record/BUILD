load("//tools/bazel:native.bzl", "unit_test")

package(default_visibility = ["//tf_darshan:__subpackages__"])

cc_library(
    name = "record",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
)

unit_test(
    name = "record_test",
    srcs = ["record_test.cc"],
    tags = ["threads"],
    deps = [":record"],
)

unit_test(
    name = "clock_test",
    srcs = ["clock_test.cc"],
    deps = [":record"],
)
