"""The same wheel runs the main job in clean environments of each supported TensorFlow."""

import json
import os
import shutil
import subprocess
import uuid

import pytest

from tools import ROOT, environments
from tools.servers import Minio

pytestmark = [pytest.mark.xdist_group("wheel"), pytest.mark.timeout(1200)]

# 2.21 puts BoringSSL in the global scope and has a longer table of filesystem operations.
ALWAYS = ["tf2.21"]  # All the other tests run on the newest.
OTHERS = ["newest", "tf2.19", "tf2.16"]

OURS = ["tf_s3e_filesystem", "tf_arrow_ops", "tf_darshan"]
ORDERS = {
    "ours first": [*OURS, "tensorflow", "pyarrow.fs", "boto3"],
    "ours last": ["tensorflow", "boto3", "pyarrow.fs", *reversed(OURS)],
    "pyarrow first": ["pyarrow.fs", "tf_darshan", "tensorflow", "tf_s3e_filesystem", "boto3"],
    "boto3 first": ["boto3", "tf_arrow_ops", "tensorflow", "tf_s3e_filesystem"],
}

EVERY_PART = """
import ctypes, importlib, sys
for name in sys.argv[2:]:
    importlib.import_module(name)
import boto3, numpy as np, tensorflow as tf, tf_arrow_ops, tf_darshan

bucket, key = "ready", sys.argv[1]
rows = np.arange(6000, dtype=np.float32).reshape(-1, 3)
tf_arrow_ops.write_dataset({"x": rows}, f"s3://{bucket}/{key}/shards")
tf_arrow_ops.dump({"rows": rows}, f"s3://{bucket}/{key}/object")
stored = boto3.client("s3").get_object(Bucket=bucket, Key=f"{key}/object")["Body"].read()
assert (tf_arrow_ops.deserialize(stored)["rows"] == rows).all()
open("local", "wb").write(stored)
tf.io.gfile.copy("local", f"s3://{bucket}/{key}/copy")
tf.io.gfile.copy(f"s3://{bucket}/{key}/copy", "local", overwrite=True)
# What stores a file that is left open differs between releases of Python.
tf_arrow_ops.left_open = sys.modules["tf_s3e_filesystem"].open(f"s3://{bucket}/{key}/open", "w")
tf_arrow_ops.left_open.write("text")

with tf.profiler.experimental.Profile(key):
    assert tf.io.read_file(f"s3://{bucket}/{key}/object") == tf.io.read_file("local")
    read = [batch["x"] for batch in tf_arrow_ops.dataset(f"s3://{bucket}/{key}/shards")]
assert (np.concatenate(read) == rows).all()
# A call finds its op by TensorFlow's id for the thread, which is no public interface.
events = tf_darshan.load(key)[0].under("local").events.to_pylist()
assert {event["op"] for event in events if event["call"] == "pread"} == {"ReadFile"}, events
# Nor is the function by which a counted job's waits for input are seen.
assert tf_darshan._native.call("watch_input_waits")
assert not [name for name in ("aws_mem_acquire", "s2n_init") if hasattr(ctypes.CDLL(None), name)]
print(len(stored))
print(open("/proc/self/maps").read())
"""


def pytest_generate_tests(metafunc):
    whole = metafunc.config.getoption("--whole-matrix")
    metafunc.parametrize("installed", ALWAYS + OTHERS * whole, indirect=True, scope="module")
    if "server" in metafunc.fixturenames:
        metafunc.parametrize("server", ["secure_minio"] + ["minio"] * whole)
    else:
        metafunc.parametrize("order", list(ORDERS)[: None if whole else 2])


@pytest.fixture(scope="module")
def installed(request, wheel, tmp_path_factory):
    """Runs a program of a new environment that got the wheel with no index."""
    folder = tmp_path_factory.mktemp(request.param)
    python = environments.create(request.param, folder / "env")
    environments.uv("pip", "install", "--python", python, "--no-index", wheel)
    for example in ("pack_photos.py", "train_photos.py"):
        shutil.copy(ROOT / "examples" / example, folder)

    def run(program, *arguments, server):
        result = subprocess.run(
            [python.parent / program, *arguments],
            cwd=folder,
            env={**os.environ, **server.environ(), "PATH": str(python.parent)},
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    yield run
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def secure_minio():
    with Minio(tls=True) as server:
        yield server


def report(installed, logdir, *flags, server):
    printed = installed("tf-darshan", "report", logdir, "--json", *flags, server=server)
    (profile,) = json.loads(printed)["profiles"]
    return profile


def test_the_main_job(installed, server, request):
    server = request.getfixturevalue(server)
    name = uuid.uuid4().hex
    installed("python", "pack_photos.py", f"s3://ready/{name}", "--crops=1280", server=server)
    installed("python", "train_photos.py", f"s3://ready/{name}", name, server=server)
    profile = report(installed, name, server=server)
    assert profile["s3"]["bytes_read"] > 0
    assert profile["dropped_events"] == 0
    assert "echarts" in installed("tf-darshan", "report", name, "--html=-", server=server)


def test_any_import_order(installed, order, secure_minio):
    name = uuid.uuid4().hex
    printed = installed("python", "-c", EVERY_PART, name, *ORDERS[order], server=secure_minio)
    size, _, mapped = printed.partition("\n")
    assert "libtf_s3e.so" in mapped
    left_open = secure_minio.client().get_object(Bucket="ready", Key=f"{name}/open")
    assert left_open["Body"].read() == b"text"
    assert "/toolchain-" not in mapped and f"{ROOT}/" not in mapped
    profile = report(installed, name, "--under=local", server=secure_minio)
    assert profile["posix"]["bytes_read"] == int(size)
