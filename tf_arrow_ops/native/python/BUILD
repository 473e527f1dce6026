package(default_visibility = ["//tf_arrow_ops:__pkg__"])

cc_library(
    name = "python",
    srcs = [
        "file_entries.cc",
        "shard_entries.cc",
    ],
    deps = [
        "//common:entry",
        "//tf_arrow_ops/native/ipc:record_batch",
        "//tf_arrow_ops/native/source",
    ],
    alwayslink = True,
)
