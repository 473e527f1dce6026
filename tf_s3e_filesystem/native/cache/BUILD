load("//tools/bazel:native.bzl", "fuzzer", "unit_test")

package(default_visibility = ["//tf_s3e_filesystem/native/prefetch/fetch:__pkg__"])

cc_library(
    name = "cache",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "*_fuzzer.cc",
            "*_test.cc",
        ],
    ),
    hdrs = glob(["*.h"]),
    deps = [
        "//tf_s3e_filesystem/native/base",
        "@deps//:aws_crt",
        "@deps//:xxhash",
    ],
)

fuzzer(
    name = "chunk_fuzzer",
    srcs = ["chunk_fuzzer.cc"],
    deps = [":cache"],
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
