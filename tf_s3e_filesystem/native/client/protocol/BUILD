package(default_visibility = [
    "//tf_s3e_filesystem/native/client:__subpackages__",
    "//tf_s3e_filesystem/native/filesystem:__pkg__",
    "//tf_s3e_filesystem/native/runtime:__pkg__",
    "//tf_s3e_filesystem/native/store:__pkg__",
])

cc_library(
    name = "protocol",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//tf_s3e_filesystem/native/base",
        "@deps//:aws_crt",
    ],
)
