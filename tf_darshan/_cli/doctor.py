"""Show the versions and the engine, try a capture, and say what is wrong. Uses no network."""

from __future__ import annotations

import argparse
import difflib
import importlib
import importlib.metadata
import importlib.util
import os
import platform
import re
import tempfile
from collections.abc import Callable

from tf_darshan import _tracer
from tf_darshan._cli.inputs import CommandError
from tf_darshan._profile import load
from tf_darshan._report.terminal import paragraph, table
from tf_ingest import __version__
from tf_ingest._tensorflow import import_tensorflow

_PACKAGES = (
    "tensorflow tensorflow-cpu tensorflow-io keras tensorboard xprof tensorboard-plugin-profile "
    "pyarrow protobuf numpy darshan"
)
_PROBE_BYTES = 12_345


class _Remark(Exception):
    """Worth knowing, but nothing is broken."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none."""


def execute(arguments: argparse.Namespace) -> int:
    versions = [("tf-ingest", __version__), ("Python", platform.python_version())]
    versions += [(name, found) for name in _PACKAGES.split() if (found := _version(name))]
    print("Versions", *table(versions, "<<"), "", "Checks", sep="\n", flush=True)
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    checks: dict[str, Callable[[], str]] = {
        "TensorFlow": _tensorflow,
        "Engine": _engine,
        "Capture": _capture,
        "S3": _s3,
        "Arrow": _arrow,
        "Settings": _settings,
        "TensorBoard": _tensorboard,
    }
    problems = 0
    for name, check in checks.items():
        try:
            state, detail = "ok", check()
        except _Remark as remark:
            state, detail = "note", str(remark)
        except Exception as error:  # Whatever a broken installation raises is the finding.
            state, detail = "PROBLEM", str(error) or repr(error)
            problems += 1
        print(*paragraph(detail, f"  {state:8} {name:12} "), sep="\n", flush=True)
    return 1 if problems else 0


def _version(package: str) -> str | None:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return None


def _tensorflow() -> str:
    version = import_tensorflow("Capturing").__version__
    if _version("tensorflow") and _version("tensorflow-cpu"):
        raise _Remark("tensorflow and tensorflow-cpu share their files; keep only one of them")
    return f"{version} loads"


def _engine() -> str:
    status = _tracer.engine_status()
    return f"{status.engine}. {status.reason}"


def _capture() -> str:
    tf = import_tensorflow("Capturing")
    with tempfile.TemporaryDirectory() as folder:
        probe = os.path.join(folder, "probe")
        with open(probe, "wb") as file:
            file.write(bytes(_PROBE_BYTES))
        with tf.profiler.experimental.Profile(folder):
            tf.io.read_file(probe)
        profiles = load(folder)
    if not profiles:
        raise CommandError("a capture has no I/O record; is TF_DARSHAN_ENABLED off?")
    counted = profiles[0].under(probe).summary.bytes_read
    if counted != _PROBE_BYTES:
        raise CommandError(
            f"a read of {_PROBE_BYTES:,} bytes in {os.path.dirname(folder)} was counted as "
            f"{counted:,}; do TF_DARSHAN_INCLUDE or TF_DARSHAN_EXCLUDE leave that folder out?"
        )
    return f"a read of {_PROBE_BYTES:,} bytes was counted exactly"


def _s3() -> str:
    tf = import_tensorflow("Reading s3:// in TensorFlow")
    importlib.import_module("tf_s3e_filesystem")
    if "s3e" not in tf.io.gfile.get_registered_schemes():
        raise CommandError("tf_s3e_filesystem loads, but TensorFlow does not know s3e://")
    if _version("tensorflow-io"):
        raise _Remark("tensorflow-io also claims s3://; s3e:// is always ours")
    return "s3:// and s3e:// are registered"


def _arrow() -> str:
    tf = import_tensorflow("Decoding Arrow")
    arrow_ops = importlib.import_module("tf_arrow_ops")
    decoded = arrow_ops.decode_tensor(arrow_ops.encode_tensor(tf.range(3)), tf.int32)
    if decoded.numpy().tolist() != [0, 1, 2]:
        raise CommandError(f"the tensor [0, 1, 2] came back as {decoded}")
    return "the ops load and decode"


def _settings() -> str:
    packages = ("tf_darshan", "tf_s3e_filesystem")
    tables = [importlib.import_module(f"{package}._settings").SETTINGS for package in packages]
    known = [variable for t in tables for name in t.table for variable in t.variables(name)]
    for settings in tables:
        settings.values()
    ours = sorted(name for name in os.environ if name.startswith(tuple(t.prefix for t in tables)))
    for name in ours:
        if name not in known:
            near = difflib.get_close_matches(name, known, n=1)
            hint = f"; did you mean {near[0]}?" if near else ""
            raise CommandError(f"{name} is not a setting{hint}")
    return f"set: {', '.join(ours)}" if ours else "all defaults"


def _tensorboard() -> str:
    version = _version("tensorboard")
    if not version:
        raise _Remark("not installed; for the I/O tab: pip install 'tf-ingest[tensorboard]'")
    if re.match(r"2\.(1\d|20)\.", version) and not importlib.util.find_spec("pkg_resources"):
        raise CommandError(f"{version} needs pkg_resources: pip install 'setuptools<81'")
    if not _version("xprof") and not _version("tensorboard-plugin-profile"):
        raise _Remark("for the Trace Viewer: pip install tensorboard-plugin-profile")
    return f"{version} is installed, with the profile plugin"
