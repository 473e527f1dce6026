load("//tools/bazel:native.bzl", "unit_test")

package(default_visibility = [
    "//tf_s3e_filesystem/native/filesystem:__pkg__",
    "//tf_s3e_filesystem/native/runtime:__pkg__",
    "//tf_s3e_filesystem/native/store:__pkg__",
])

cc_library(
    name = "client",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "*_test.cc",
            "canned_server.cc",
        ],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = ["canned_server.h"],
    ),
    deps = [
        "//tf_s3e_filesystem/native/base",
        "//tf_s3e_filesystem/native/client/credentials",
        "//tf_s3e_filesystem/native/client/protocol",
        "//tf_s3e_filesystem/native/client/transport",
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
    srcs = glob(["*_test.cc"]),
    tags = ["threads"],
    deps = [
        ":canned_server",
        ":client",
    ],
)
