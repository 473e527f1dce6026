package(default_visibility = ["//tf_s3e_filesystem/native/client:__pkg__"])

cc_library(
    name = "credentials",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//tf_s3e_filesystem/native/base",
        "//tf_s3e_filesystem/native/client/protocol",
    ],
)
