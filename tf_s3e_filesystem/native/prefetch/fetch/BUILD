package(default_visibility = [
    "//tf_s3e_filesystem/native/prefetch:__pkg__",
    "//tf_s3e_filesystem/native/prefetch/schedule:__pkg__",
])

cc_library(
    name = "fetch",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//common:events",
        "//tf_s3e_filesystem/native/base",
        "//tf_s3e_filesystem/native/cache",
        "//tf_s3e_filesystem/native/prefetch/memory",
    ],
)
