cc_library(
    name = "filesystem_api",
    srcs = glob(["*.cc"]),
    visibility = ["//tf_s3e_filesystem:__pkg__"],
    deps = [
        "//common:entry",
        "//tf_s3e_filesystem/native/base",
        "//tf_s3e_filesystem/native/filesystem",
        "//tf_s3e_filesystem/native/runtime",
        "//tf_s3e_filesystem/native/store",
    ],
    alwayslink = True,
)
