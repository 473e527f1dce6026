package(default_visibility = ["//tf_darshan:__subpackages__"])

cc_library(
    name = "plugin",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    deps = [
        "//common:entry",
        "//common:event_sink",
        "//common:export",
        "//tf_darshan/native/darshan",
        "//tf_darshan/native/encode",
        "//tf_darshan/native/hooks",
        "//tf_darshan/native/record",
        "@deps//:tensorflow_c",
    ],
    alwayslink = True,
)
