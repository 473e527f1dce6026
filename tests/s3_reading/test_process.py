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


def interrupt_each_request(link, source, url, times):
    """Runs `source`, which prints a line before each read, and presses Ctrl-C during the read."""
    prelude = "import signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    command = [sys.executable, "-u", "-c", prelude + source, url]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as job:
        try:
            for number in range(times):
                assert job.stdout.readline() == "reading\n"
                while len(link.requests()) <= number:
                    time.sleep(0.02)
                job.send_signal(signal.SIGINT)
            return job.communicate(timeout=100)[0], job.returncode
        finally:
            job.kill()


@pytest.mark.timeout(240)
def test_ctrl_c_ends_a_read_that_would_never_finish(put, link):
    url, _ = put(1000)
    link.inject(Fault("delay", times=None))
    source = """
        import tensorflow as tf
        import tf_s3e_filesystem as s3e

        url = sys.argv[1]
        for read in (
            lambda: s3e.open(url),
            lambda: tf.io.gfile.GFile(url, "rb").read(10),
            lambda: list(tf.data.Dataset.from_tensors(url).map(tf.io.read_file).prefetch(1)),
        ):
            try:
                print("reading")
                read()
            except KeyboardInterrupt:
                continue
            sys.exit("not interrupted")
        print("done")
        """
    assert interrupt_each_request(link, textwrap.dedent(source), url, 3) == ("done\n", 0)


def test_a_program_that_handles_ctrl_c_itself_keeps_its_read(put, link):
    url, _ = put(b"intact")
    link.inject(Fault("delay", seconds=1))
    source = """
        import time
        import tf_s3e_filesystem as s3e

        heard = []
        signal.signal(signal.SIGINT, lambda *_: heard.append(True))
        print("reading")
        print(s3e.open(sys.argv[1], "r").read())
        while not heard:
            time.sleep(0.01)
        """
    program = WITHOUT_TENSORFLOW + textwrap.dedent(source)
    assert interrupt_each_request(link, program, url, 1) == ("intact\n", 0)
