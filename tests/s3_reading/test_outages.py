"""Outages are waited out, and what cannot succeed is not."""

import contextlib
import select
import socket
import socketserver
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.io import gfile

import tf_arrow_ops as arrow_ops
import tf_s3e_filesystem as s3e
from tools.link import Fault


@pytest.fixture(autouse=True)
def default_timeout(monkeypatch):
    monkeypatch.delenv("S3E_RETRY_TIMEOUT")


def test_every_kind_of_work_outlasts_an_outage_and_one_line_tells_of_it(put, link, bucket, capfd):
    url, data = put(3 << 20)
    root = f"s3://{bucket}"
    saved = tf.train.Checkpoint(step=tf.Variable(7))
    tf.train.CheckpointManager(saved, f"{root}/old", 1).save()
    arrow_ops.write_dataset({"x": np.arange(100)}, f"{root}/rows")
    rows = arrow_ops.dataset(f"{root}/rows", batch_size=100)

    def restore():
        fresh = tf.train.Checkpoint(step=tf.Variable(0))
        tf.train.CheckpointManager(fresh, f"{root}/old", 1).restore_or_initialize()
        return int(fresh.step)

    work = [
        (lambda: tf.io.read_file(url).numpy(), data),
        (lambda: gfile.glob(f"{root}/obj*"), [url]),
        (restore, 7),
        (lambda: saved.write(f"{root}/new/ckpt"), f"{root}/new/ckpt"),
        (lambda: next(iter(rows))["x"].numpy().tolist(), list(range(100))),
        (lambda: len(arrow_ops.write_dataset({"x": np.arange(9)}, f"{root}/more")), 1),
    ]
    link.inject(Fault("reset", every=2, times=None), Fault("status", times=None))
    with ThreadPoolExecutor(len(work)) as pool:
        results = [pool.submit(function) for function, _ in work]
        log = ""
        while "still trying" not in log and not any(each.done() for each in results):
            time.sleep(0.2)
            log += capfd.readouterr().err
        link.clear_faults()
        assert [each.result() for each in results] == [expected for _, expected in work]
    log += capfd.readouterr().err
    assert log.count("still trying, for up to 300 s (retry_timeout): s3://") == 1


@pytest.mark.parametrize("operation", [gfile.stat, tf.io.read_file])
def test_the_timeout_ends_the_wait(put, link, settings, operation):
    settings(retry_timeout=0.5)
    url, _ = put(10)
    link.inject(Fault("status", times=None))
    began = time.monotonic()
    with pytest.raises(tf.errors.UnavailableError, match=r"503.*after \d+ attempts in \d+ s"):
        operation(url)
    assert time.monotonic() - began >= 0.5


def test_max_attempts_takes_the_place_of_the_timeout(put, link, settings):
    settings(retry_timeout=0.001, max_attempts=3)
    url, _ = put(10)
    link.inject(Fault("status", status=500, times=None))
    for operation in (gfile.stat, tf.io.read_file):
        with pytest.raises(tf.errors.UnavailableError, match="after 3 attempts"):
            operation(url)
    assert len(link.requests()) == 6


@pytest.mark.timeout(100)
def test_what_will_not_mend_is_not_waited_for(bucket, link, monkeypatch):
    link.inject(Fault("status", status=200, body=b"<html>Welcome</html>", times=None))
    with ThreadPoolExecutor() as pool, socket.socket() as unused:
        failures = [pool.submit(gfile.glob, f"s3://{bucket}/*")]
        while not link.requests():
            time.sleep(0.01)
        unused.bind(("127.0.0.1", 0))
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{unused.getsockname()[1]}")
        failures += [
            pool.submit(each, f"s3://{bucket}/f") for each in (gfile.stat, tf.io.read_file)
        ]
        for failure, cause in zip(failures, ["document", "refused", "refused"], strict=True):
            with pytest.raises(tf.errors.UnavailableError, match=cause):
                failure.result()


def drop_unclosed(url):
    gfile.GFile(url, "wb").write(b"x")


def write_two_parts(url):
    with gfile.GFile(url, "wb") as file:
        file.write(bytes(17 << 20))


def write_records(url):
    with tf.io.TFRecordWriter(url) as writer:
        writer.write(b"x")


@pytest.fixture
def python_relay(link, monkeypatch):
    """The store is reached through a thread of this process, which gets nowhere without the GIL."""

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            store = socket.create_connection(("127.0.0.1", link.port))
            other = {store: self.request, self.request: store}
            with store, contextlib.suppress(OSError):
                while piece := (end := select.select(other, [], [])[0][0]).recv(1 << 20):
                    other[end].sendall(piece)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_address[1]}")
        yield
        server.shutdown()


@pytest.mark.parametrize(
    "operation",
    [
        drop_unclosed,
        write_two_parts,
        write_records,
        lambda url: gfile.GFile(url, "ab").write(b"x"),
        lambda url: gfile.GFile(url, "rb").seek(5),
        lambda url: gfile.GFile(url, "rb").readline(),
        lambda url: list(tf.compat.v1.io.tf_record_iterator(f"{url}.empty")),
        lambda url: arrow_ops.write_dataset({"x": np.arange(9)}, f"{url}s"),
        lambda url: s3e.open(url).read(),
    ],
)
def test_no_wait_holds_the_gil(put, link, python_relay, settings, operation):
    settings(stall_timeout=5, max_attempts=1)
    url, _ = put(10)
    put(b"", "object.empty")
    operation(url)
    assert link.requests()
