load("//tools/bazel:native.bzl", "unit_test")

package(default_visibility = ["//tf_s3e_filesystem:__subpackages__"])

cc_library(
    name = "crt",
    srcs = ["crt.cc"],
    hdrs = ["crt.h"],
    deps = ["@deps//:aws_crt"],
)

cc_library(
    name = "client",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "*_test.cc",
            "canned_server.cc",
            "crt.cc",
        ],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = [
            "canned_server.h",
            "crt.h",
        ],
    ),
    deps = [
        ":crt",
        "//tf_s3e_filesystem/native/prefetch:backoff",
        "//tf_s3e_filesystem/native/prefetch:interruption",
        "//tf_s3e_filesystem/native/prefetch:per_process",
        "//tf_s3e_filesystem/native/prefetch:range_source",
        "//tf_s3e_filesystem/native/prefetch:statistics",
        "//tf_s3e_filesystem/native/status",
        "@deps//:aws_crt",
    ],
)

cc_library(
    name = "canned_server",
    testonly = True,
    srcs = ["canned_server.cc"],
    hdrs = ["canned_server.h"],
    deps = [
        ":client",
        "@deps//:gtest",
    ],
)

unit_test(
    name = "client_test",
    srcs = [
        "client_test.cc",
        "connecting_test.cc",
        "transport_test.cc",
    ],
    deps = [
        ":canned_server",
        ":client",
    ],
)
