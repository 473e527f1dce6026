"""Offers Bazel the folders that tools/provision made."""

def _provisioned(context, variable):
    path = context.getenv(variable)
    if not path:
        fail("%s is not set: run Bazel as `./dev bazel ...`" % variable)
    return path

def _provisioned_dependencies(context):
    toolchain = _provisioned(context, "TF_INGEST_TOOLCHAIN")
    for name in ["aws", "gtest", "python3.10", "xxhash.h", "xxh3.h", "zstd.h", "zstd_errors.h", "lz4.h", "lz4frame.h"]:
        context.symlink("%s/include/%s" % (toolchain, name), "include/" + name)
    for name in ["libzstd.a", "liblz4.a"]:
        context.symlink("%s/lib/%s" % (toolchain, name), "lib/" + name)
    for name in ["esbuild", "patchelf"]:
        context.symlink("%s/bin/%s" % (toolchain, name), "bin/" + name)
    context.symlink(_provisioned(context, "TF_INGEST_CRT"), "crt")
    context.symlink(_provisioned(context, "TF_INGEST_SOURCES"), "sources")
    context.symlink(_provisioned(context, "TF_INGEST_NODE_MODULES"), "npm/node_modules")
    context.template("BUILD", context.attr._build_file, {"%TOOLCHAIN%": toolchain})

provisioned_dependencies = repository_rule(
    implementation = _provisioned_dependencies,
    attrs = {"_build_file": attr.label(default = "//tools/bazel:deps.BUILD")},
)

_CLANG_BUILD = """
load("@tf_ingest//tools/bazel:cc_toolchain.bzl", "conda_cc_toolchain")

conda_cc_toolchain(name = "clang", prefix = %r, compiler = %r, flags = %r, include_prefixes = %r)
"""

def _provisioned_clang(context):
    clang = _provisioned(context, "TF_INGEST_CLANG")
    flags = ["--no-default-config"] + _provisioned(context, "TF_INGEST_CLANG_FLAGS").split(" ")
    toolchain = _provisioned(context, "TF_INGEST_TOOLCHAIN")
    flags.append("-B%s/bin" % toolchain)
    context.file("BUILD", _CLANG_BUILD % (toolchain, clang + "/bin/clang", flags, [clang]))

# libFuzzer needs clang. Only the build under ASan reads this repository.
provisioned_clang = repository_rule(implementation = _provisioned_clang)
