load("//tools/bazel:frontend.bzl", "bundle")

# The scripts that the plugin ships, and how a page loads each.
SCRIPTS = {
    "tab": "esm",
    "xprof_hook": "iife",
}

# tf_darshan bundles the same panels for its HTML report.
exports_files(["frontend/report.ts"])

filegroup(
    name = "sources",
    srcs = glob(
        [
            "frontend/**/*.css",
            "frontend/**/*.ts",
        ],
        exclude = ["frontend/node_modules/**"],
    ),
    visibility = ["//tf_darshan:__pkg__"],
)

[
    bundle(
        name = script,
        srcs = [":sources"],
        out = "tensorboard_plugin_io/static/%s.js" % script,
        entry = "frontend/%s.ts" % script,
        format = format,
    )
    for script, format in SCRIPTS.items()
]

filegroup(
    name = "shipped",
    srcs = SCRIPTS.keys(),
    visibility = ["//visibility:public"],
)
