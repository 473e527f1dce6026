package(default_visibility = ["//tf_darshan:__subpackages__"])

cc_library(
    name = "interception",
    srcs = [
        "hooks.cc",
        "interception.cc",
        "interception.h",
    ],
    hdrs = [
        "libc_calls.h",
        "symbols.h",
    ],
    copts = ["-fno-exceptions"],
    visibility = ["//visibility:private"],
    deps = ["//tf_darshan/native/record"],
)

cc_library(
    name = "hooks",
    srcs = [
        "input_waits.cc",
        "installation.cc",
    ],
    hdrs = [
        "input_waits.h",
        "installation.h",
    ],
    deps = [
        ":interception",
        "//common:loaded_library",
        "//tf_darshan/native/patch",
        "//tf_darshan/native/record",
    ],
)
