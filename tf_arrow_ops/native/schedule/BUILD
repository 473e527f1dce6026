load("//tools/bazel:native.bzl", "fuzzer", "unit_test")

package(default_visibility = ["//tf_arrow_ops:__subpackages__"])

cc_library(
    name = "schedule",
    srcs = [
        "schedule.cc",
        "split.cc",
    ],
    hdrs = [
        "permutation.h",
        "schedule.h",
        "split.h",
    ],
    deps = ["//tf_arrow_ops/native/base:attribute"],
)

cc_library(
    name = "lane_walk",
    srcs = [
        "lane_walk.cc",
        "lanes.cc",
        "mixture.cc",
        "mixture.h",
        "order.cc",
        "order.h",
        "passes.cc",
        "shape.cc",
        "shape.h",
        "track.cc",
        "track.h",
    ],
    hdrs = [
        "lane_walk.h",
        "lanes.h",
        "passes.h",
        "segments.h",
    ],
    deps = [
        ":schedule",
        "//tf_arrow_ops/native/dataset:walk",
    ],
)

cc_library(
    name = "follower",
    testonly = True,
    hdrs = ["follower.h"],
    deps = [":lane_walk"],
)

unit_test(
    name = "laws_test",
    srcs = ["laws_test.cc"],
    deps = [":follower"],
)

unit_test(
    name = "quality_test",
    srcs = ["quality_test.cc"],
    deps = [":follower"],
)

fuzzer(
    name = "schedule_fuzzer",
    srcs = ["schedule_fuzzer.cc"],
    deps = [":follower"],
)
