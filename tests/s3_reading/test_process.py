"""Exit, fork and Ctrl-C in the middle of reading."""

import signal
import subprocess
import sys
import textwrap
import time

import pytest

from tests.s3.test_process import WITHOUT_TENSORFLOW
from tools.link import Fault, Shape

MIB = 1 << 20


def test_exit_with_open_files_and_requests_in_flight(put, link, run_python):
    url, _ = put(16 * MIB)
    link.inject(Fault("stall", header=r"range: bytes=[1-9]", after_bytes=10, times=None))
    run_python(
        """
        import sys
        import tensorflow as tf
        import tf_s3e_filesystem as s3e

        files = [tf.io.gfile.GFile(sys.argv[1], "rb"), s3e.open(sys.argv[1])]
        for file in files * 2:
            file.read(400_000)
        paths = tf.data.Dataset.from_tensors(sys.argv[1]).repeat()
        hinted = iter(paths.apply(s3e.prefetch_objects(8)))
        next(hinted)
        """,
        url,
    )
    assert any(request.fault for request in link.requests())


def test_four_workers_forked_during_a_prefetch_read_equal_bytes(
    put, link, settings, run_python, tmp_path
):
    settings(cache_dir=tmp_path / "cache", block_size="512KiB")
    url, data = put(6 * MIB)
    (tmp_path / "expected").write_bytes(data)
    link.reshape(Shape(first_byte_seconds=0.05, connection_rate=5e6))
    source = """
        import os
        import tf_s3e_filesystem as s3e

        expected = open("expected", "rb").read()
        used, unused = s3e.open(sys.argv[1]), s3e.open(sys.argv[1])
        assert used.read(1 << 20) == expected[: 1 << 20]
        children = []
        for _ in range(4):
            if (child := os.fork()) == 0:
                assert s3e.stats().requests == 0
                children = []
                break
            children.append(child)
        assert used.read() == expected[1 << 20 :]
        assert s3e.open(sys.argv[1]).read() == expected
        assert [os.waitpid(child, 0)[1] for child in children] == [0] * len(children)
        """
    run_python(WITHOUT_TENSORFLOW + textwrap.dedent(source), url)


PRELUDE = "import signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler)\n"


def interrupt_each(link, fault, source, url):
    """Runs `source`, and presses Ctrl-C at the first request after each `input("reading\\n")`.

    Returns the other lines that it prints.
    """
    command = [sys.executable, "-u", "-c", PRELUDE + source, url]
    lines = []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as job:
        try:
            for line in job.stdout:
                if line != "reading\n":
                    lines.append(line.strip())
                    continue
                link.clear_faults()
                link.inject(fault)
                link.clear_requests()
                print(file=job.stdin, flush=True)
                while not link.requests() and job.poll() is None:
                    time.sleep(0.02)
                job.send_signal(signal.SIGINT)
            assert job.wait() == 0
        finally:
            job.kill()
    return lines


@pytest.mark.timeout(240)
def test_ctrl_c_ends_every_wait_on_a_silent_store(put, link, settings):
    settings(retry_timeout=600)
    url, _ = put(1000)
    source = """
        from concurrent.futures import ThreadPoolExecutor
        import polars  # It puts a handler of its own in front of Python's.
        import pyarrow as pa, pyarrow.parquet as pq, tensorflow as tf
        import tf_arrow_ops as arrow_ops, tf_s3e_filesystem as s3e

        url, table = sys.argv[1], pa.table({"x": range(1000)})
        arrow_ops.write_dataset(table, url + "-arrow")
        pq.write_table(table, url[5:] + ".parquet", filesystem=s3e.arrow_filesystem())
        arrow = arrow_ops.dataset(url + "-arrow", batch_size=10)
        parquet = arrow_ops.dataset(url + ".parquet", batch_size=10)
        files = tf.data.Dataset.from_tensors(url).repeat().map(tf.io.read_file, 2).prefetch(2)
        save = tf.data.Dataset.from_tensors(url).map(lambda to: tf.io.write_file(to, "x") and 1)

        def in_a_pool():
            with ThreadPoolExecutor() as pool:
                pool.submit(tf.io.gfile.listdir, url).result()

        for wait in (
            lambda: s3e.open(url),
            lambda: tf.io.gfile.GFile(url, "rb").read(10),
            lambda: tf.io.gfile.remove(url),
            lambda: arrow_ops.write_dataset(table, url + "-new"),
            in_a_pool,
            lambda: list(save.prefetch(1)),
            lambda: list(files),
            lambda: list(arrow),
            lambda: list(parquet),
        ):
            input("reading\\n")
            try:
                wait()
            except KeyboardInterrupt:
                print("interrupted")
            signal.signal(signal.SIGINT, signal.default_int_handler)  # As a notebook does.
        """
    ended = interrupt_each(link, Fault("delay", times=None), textwrap.dedent(source), url)
    assert ended == ["interrupted"] * 9


def test_a_program_that_handles_ctrl_c_itself_keeps_its_read(put, link):
    url, _ = put(b"intact")
    source = """
        import time
        import tf_s3e_filesystem as s3e

        heard = []
        signal.signal(signal.SIGINT, lambda *_: heard.append(True))
        input("reading\\n")
        print(s3e.open(sys.argv[1], "r").read())
        while not heard:
            time.sleep(0.01)
        """
    program = WITHOUT_TENSORFLOW + textwrap.dedent(source)
    assert interrupt_each(link, Fault("delay", seconds=1), program, url) == ["intact"]
