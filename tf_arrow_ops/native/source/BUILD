load("//tools/bazel:native.bzl", "unit_test")

package(default_visibility = ["//tf_arrow_ops:__subpackages__"])

cc_library(
    name = "source",
    srcs = [
        "local_file.cc",
        "open.cc",
        "python_host.cc",
        "remote_file.cc",
        "remote_file.h",
    ],
    hdrs = [
        "local_file.h",
        "open.h",
        "python_host.h",
    ],
    deps = [
        "//common:entry",
        "//common:events",
        "//common:reader_table",
        "//tf_arrow_ops/native/base:attribute",
        "//tf_arrow_ops/native/base:byte_source",
        "@deps//:arrow_c_data",
    ],
)

unit_test(
    name = "local_file_test",
    srcs = ["local_file_test.cc"],
    deps = [":source"],
)
