cc_library(
    name = "plugin",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    visibility = ["//tf_s3e_filesystem:__pkg__"],
    deps = [
        "//common:entry",
        "//common:export",
        "//common:tensorflow_api",
        "//tf_s3e_filesystem/native/base",
        "//tf_s3e_filesystem/native/filesystem",
        "//tf_s3e_filesystem/native/runtime",
    ],
    alwayslink = True,
)
