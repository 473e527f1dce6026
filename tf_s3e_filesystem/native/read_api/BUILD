cc_library(
    name = "read_api",
    srcs = [
        "prefetch_op.cc",
        "python_api.cc",
        "reader_table.cc",
    ],
    visibility = ["//tf_s3e_filesystem:__pkg__"],
    deps = [
        "//common:entry",
        "//common:reader_table",
        "//common:tensorflow_api",
        "//tf_s3e_filesystem/native/base",
        "//tf_s3e_filesystem/native/prefetch",
        "//tf_s3e_filesystem/native/prefetch/memory",
        "//tf_s3e_filesystem/native/runtime",
    ],
    alwayslink = True,
)
