load("//tools/bazel:native.bzl", "unit_test")

package(default_visibility = [
    "//tf_s3e_filesystem/native/filesystem_api:__pkg__",
    "//tf_s3e_filesystem/native/plugin:__pkg__",
    "//tf_s3e_filesystem/native/runtime:__pkg__",
])

cc_library(
    name = "filesystem",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    deps = [
        "//tf_s3e_filesystem/native/base",
        "//tf_s3e_filesystem/native/client",
        "//tf_s3e_filesystem/native/client/protocol",
        "//tf_s3e_filesystem/native/prefetch",
        "//tf_s3e_filesystem/native/store",
    ],
)

unit_test(
    name = "path_test",
    srcs = ["path_test.cc"],
    deps = [":filesystem"],
)
