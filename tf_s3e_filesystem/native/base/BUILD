# Each package names who may use it, which keeps the direction:
# plugin, read_api -> runtime -> filesystem -> store -> prefetch, client; prefetch -> cache; all -> base
package(default_visibility = ["//tf_s3e_filesystem:__subpackages__"])

cc_library(
    name = "base",
    srcs = glob(["*.cc"]),
    hdrs = glob(
        ["*.h"],
        exclude = ["scratch_folder.h"],
    ),
    deps = [
        "//common:event_sink",
        "//common:events",
        "//common:status",
        "@deps//:aws_crt",
    ],
)

cc_library(
    name = "scratch_folder",
    testonly = True,
    hdrs = ["scratch_folder.h"],
    deps = ["@deps//:gtest"],
)
