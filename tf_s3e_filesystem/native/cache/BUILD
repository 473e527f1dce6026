load("//tools/bazel:native.bzl", "unit_test")

package(default_visibility = ["//tf_s3e_filesystem/native/prefetch/fetch:__pkg__"])

cc_library(
    name = "cache",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    deps = [
        "//tf_s3e_filesystem/native/base",
        "@deps//:aws_crt",
        "@deps//:xxhash",
    ],
)

unit_test(
    name = "disk_cache_test",
    srcs = ["disk_cache_test.cc"],
    tags = ["threads"],
    deps = [
        ":cache",
        "//tf_s3e_filesystem/native/base:scratch_folder",
    ],
)
