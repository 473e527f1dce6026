load("//tools/bazel:native.bzl", "unit_test")

package(default_visibility = ["//tf_arrow_ops:__subpackages__"])

cc_library(
    name = "source",
    srcs = [
        "deferred_file.cc",
        "local_file.cc",
        "open.cc",
        "python_host.cc",
        "remote_file.cc",
        "remote_file.h",
        "transfer.cc",
        "waiting.cc",
    ],
    hdrs = [
        "deferred_file.h",
        "local_file.h",
        "open.h",
        "python_host.h",
        "transfer.h",
        "waiting.h",
    ],
    deps = [
        "//common:entry",
        "//common:events",
        "//common:reader_table",
        "//tf_arrow_ops/native/base:attribute",
        "//tf_arrow_ops/native/base:byte_source",
        "//tf_arrow_ops/native/base:parallel_for",
        "@deps//:arrow_c_data",
    ],
)

unit_test(
    name = "local_file_test",
    srcs = ["local_file_test.cc"],
    deps = [":source"],
)
