load("//tools/bazel:native.bzl", "unit_test")

package(default_visibility = [
    "//tf_s3e_filesystem/native/filesystem:__pkg__",
    "//tf_s3e_filesystem/native/read_api:__pkg__",
    "//tf_s3e_filesystem/native/runtime:__pkg__",
    "//tf_s3e_filesystem/native/store:__pkg__",
])

cc_library(
    name = "prefetch",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "*_test.cc",
            "fake_store.cc",
        ],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = [
            "fake_store.h",
            "reader_fixture.h",
        ],
    ),
    deps = [
        "//common:events",
        "//tf_s3e_filesystem/native/base",
        "//tf_s3e_filesystem/native/prefetch/fetch",
        "//tf_s3e_filesystem/native/prefetch/memory",
        "//tf_s3e_filesystem/native/prefetch/schedule",
    ],
)

unit_test(
    name = "prefetch_test",
    srcs = glob(["*_test.cc"]) + [
        "fake_store.cc",
        "fake_store.h",
        "reader_fixture.h",
    ],
    tags = ["threads"],
    deps = [
        ":prefetch",
        "//tf_s3e_filesystem/native/base:scratch_folder",
    ],
)
