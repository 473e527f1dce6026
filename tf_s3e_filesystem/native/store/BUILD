load("//tools/bazel:native.bzl", "unit_test")

package(default_visibility = [
    "//tf_s3e_filesystem/native/filesystem:__pkg__",
    "//tf_s3e_filesystem/native/filesystem_api:__pkg__",
    "//tf_s3e_filesystem/native/runtime:__pkg__",
])

cc_library(
    name = "store",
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
    ],
)

unit_test(
    name = "store_test",
    srcs = [
        "multipart_upload_test.cc",
        "part_plan_test.cc",
    ],
    tags = ["threads"],
    deps = [
        ":store",
        "//tf_s3e_filesystem/native/client:canned_server",
    ],
)
