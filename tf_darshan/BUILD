load("//tools/bazel:frontend.bzl", "bundle")
load("//tools/bazel:native.bzl", "shared_library")

shared_library(
    name = "libtf_darshan.so",
    exports = [
        "TF_InitProfiler",
        "TfIngestGetEventSink",
        "tf_darshan_*",
    ],
    deps = ["//tf_darshan/native/plugin"],
)

bundle(
    name = "report",
    srcs = ["//tensorboard_plugin:sources"],
    out = "_report/report.js",
    entry = "//tensorboard_plugin:frontend/report.ts",
    format = "iife",
)

filegroup(
    name = "shipped",
    srcs = [
        ":libtf_darshan.so",
        ":report",
    ],
    visibility = ["//visibility:public"],
)
