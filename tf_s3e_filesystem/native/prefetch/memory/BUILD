load("//tools/bazel:native.bzl", "unit_test")

package(default_visibility = [
    "//tf_s3e_filesystem/native/prefetch:__subpackages__",
    "//tf_s3e_filesystem/native/read_api:__pkg__",
])

cc_library(
    name = "memory",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    deps = [
        "//common:events",
        "//tf_s3e_filesystem/native/base",
    ],
)

unit_test(
    name = "memory_test",
    srcs = ["memory_test.cc"],
    tags = ["threads"],
    deps = [
        ":memory",
        "//tf_s3e_filesystem/native/base:scratch_folder",
    ],
)
