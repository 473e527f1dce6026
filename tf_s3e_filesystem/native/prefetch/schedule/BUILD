package(default_visibility = ["//tf_s3e_filesystem/native/prefetch:__pkg__"])

cc_library(
    name = "schedule",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//tf_s3e_filesystem/native/base",
        "//tf_s3e_filesystem/native/prefetch/fetch",
        "//tf_s3e_filesystem/native/prefetch/memory",
    ],
)
