package(default_visibility = [
    "//tf_s3e_filesystem:__pkg__",
    "//tf_s3e_filesystem/native/filesystem_api:__pkg__",
    "//tf_s3e_filesystem/native/plugin:__pkg__",
    "//tf_s3e_filesystem/native/read_api:__pkg__",
])

cc_library(
    name = "runtime",
    srcs = [
        "process_api.cc",
        "runtime.cc",
        "settings.cc",
        "settings.h",
    ],
    hdrs = ["runtime.h"],
    deps = [
        "//common:entry",
        "//common:export",
        "//tf_s3e_filesystem/native/base",
        "//tf_s3e_filesystem/native/client",
        "//tf_s3e_filesystem/native/client/protocol",
        "//tf_s3e_filesystem/native/filesystem",
        "//tf_s3e_filesystem/native/prefetch",
        "//tf_s3e_filesystem/native/store",
    ],
    alwayslink = True,
)
