load("//tools/bazel:native.bzl", "shared_library")

shared_library(
    name = "libtf_s3e.so",
    exports = [
        "TF_InitPlugin",
        "TfIngestAttachEventSink",
        "TfIngestGetReaderTable",
        "s3e_*",
    ],
    deps = [
        "//tf_s3e_filesystem/native/filesystem_api",
        "//tf_s3e_filesystem/native/plugin",
        "//tf_s3e_filesystem/native/read_api",
        "//tf_s3e_filesystem/native/runtime",
    ],
)

filegroup(
    name = "shipped",
    srcs = [":libtf_s3e.so"],
    visibility = ["//visibility:public"],
)
