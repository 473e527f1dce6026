load("//tools/bazel:native.bzl", "fuzzer", "unit_test")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "export",
    hdrs = ["export.h"],
)

cc_library(
    name = "loaded_library",
    hdrs = ["loaded_library.h"],
)

cc_library(
    name = "tensorflow_api",
    hdrs = ["tensorflow_api.h"],
    deps = [
        ":loaded_library",
        "@deps//:tensorflow_c",
    ],
)

[
    cc_library(
        name = name,
        hdrs = [name + ".h"],
        deps = [
            ":export",
            ":loaded_library",
        ],
    )
    for name in [
        "event_sink",
        "reader_table",
    ]
]

cc_library(
    name = "events",
    srcs = ["events.cc"],
    hdrs = ["events.h"],
    deps = [":event_sink"],
    alwayslink = True,
)

unit_test(
    name = "events_test",
    srcs = ["events_test.cc"],
    deps = [":events"],
)

cc_library(
    name = "status",
    hdrs = ["status.h"],
)

cc_library(
    name = "value",
    srcs = ["value.cc"],
    hdrs = ["value.h"],
    deps = [":status"],
)

cc_library(
    name = "entry",
    srcs = ["entry.cc"],
    hdrs = ["entry.h"],
    deps = [
        ":export",
        ":status",
        ":value",
    ],
)

unit_test(
    name = "entry_test",
    srcs = ["entry_test.cc"],
    deps = [":entry"],
)

fuzzer(
    name = "value_fuzzer",
    srcs = ["value_fuzzer.cc"],
    deps = [
        ":status",
        ":value",
    ],
)
