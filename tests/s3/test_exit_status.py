"""A write that fails in a file that was never closed makes the exit status non-zero."""

import io
import os
import zipfile

import pytest

from tools.link import Fault


@pytest.fixture(autouse=True)
def refusing(link):
    link.inject(Fault("status", "PUT", "refused", status=403, code="AccessDenied", times=None))


@pytest.mark.parametrize(
    ("source", "status"),
    [
        ("s3e.open(url, 'wb').write(b'x')", 1),
        ("file = s3e.open(url, 'w'); file.write('x')", 1),
        ("s3e.open(url, 'wb').write(b'x'); sys.exit(7)", 7),
        ("file = s3e.open(url, 'ab'); ctypes.pythonapi.Py_IncRef(ctypes.py_object(file))", 1),
        (
            "job = multiprocessing.get_context('fork').Process(\n"
            "    target=lambda: s3e.open(url, 'wb').write(b'x'))\n"
            "job.start(); job.join(); sys.exit(10 + job.exitcode)",
            11,
        ),
        ("with contextlib.suppress(OSError), s3e.open(url, 'w') as file: file.write('x')", 0),
    ],
)
def test_files_from_open(stored, run_python, source, status):
    start = (
        "import contextlib, ctypes, multiprocessing, sys, tf_s3e_filesystem as s3e\n"
        "url = sys.argv[1]; print('printed')\n"
    )
    result = run_python(start + source, stored.url("refused"), check=False)
    assert (result.returncode, result.stdout) == (status, "printed\n"), result.stderr
    assert ("refused: HTTP 403" in result.stderr) == (status != 0)


def test_tensorflows_files(stored, run_python):
    result = run_python(
        """
        import boto3, ctypes, sys
        import tensorflow as tf, tf_s3e_filesystem

        url = sys.argv[1]
        tf.io.gfile.GFile(url + "refused-gfile", "w").write("x")
        tf.io.TFRecordWriter(url + "refused-records").write(b"x")
        kept = tf.io.TFRecordWriter(url + "refused-at-exit", "GZIP")
        kept.write(b"x")
        leaked = tf.io.gfile.GFile(url + "leaked", "w")
        leaked.write("x")
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(leaked))
        with tf.Graph().as_default():
            events = tf.compat.v1.summary.FileWriter(url + "logs")
        events.add_event(tf.compat.v1.Event(step=0))
        events.flush()
        (name,) = tf.io.gfile.glob(url + "logs/*")
        boto3.client("s3").put_object(Bucket=url.split("/")[2], Key=name.split("/", 3)[3])
        events.add_event(tf.compat.v1.Event(step=1))
        events.close()
        """,
        stored.url(),
        check=False,
    )
    assert result.returncode == 1
    reports = [line for line in result.stderr.splitlines() if "no caller can be told" in line]
    for name in ("refused-gfile", "refused-records", "refused-at-exit", "tfevents"):
        assert sum(name in line for line in reports) == 1, result.stderr
    assert stored.get("leaked") == b"x"


def test_a_forked_child_does_not_fail_over_its_parents_files(stored, run_python):
    result = run_python(
        """
        import os, sys
        import tensorflow as tf, tf_s3e_filesystem as s3e

        text = s3e.open(sys.argv[1] + "text", "w")
        text.write("x")
        records = tf.io.TFRecordWriter(sys.argv[1] + "records")
        records.write(b"x")
        if not os.fork():
            del text, records
            os._exit(0)
        os.wait()
        """,
        stored.url(),
    )
    assert "no caller can be told" not in result.stderr
    assert stored.get("text") == b"x" and stored.get("records")


def test_a_worker_that_imports_the_package_itself(stored, run_python):
    result = run_python(
        """
        import multiprocessing, sys

        def work():
            import tf_s3e_filesystem as s3e
            s3e.open(sys.argv[1], "wb").write(b"x")

        job = multiprocessing.get_context("fork").Process(target=work)
        job.start()
        job.join()
        print(job.exitcode)
        """,
        stored.url("refused"),
    )
    assert result.stdout == "1\n"


def test_a_file_that_is_dropped_in_a_cycle_is_whole(stored, run_python):
    run_python(
        """
        import gc, sys, tf_s3e_filesystem as s3e

        cycle = [s3e.open(sys.argv[1], "w")]
        cycle[0].write("text")
        cycle.append(cycle)
        del cycle
        gc.collect()
        """,
        stored.url("file"),
    )
    assert stored.get("file") == b"text"


@pytest.mark.parametrize(
    "keep", ["", "os.kept = globals()", "ctypes.pythonapi.Py_IncRef(ctypes.py_object(file))"]
)
def test_text_that_is_left_open_at_exit_is_stored(stored, run_python, keep):
    start = "import ctypes, os, sys, tf_s3e_filesystem as s3e\n"
    source = f"{start}file = s3e.open(sys.argv[1], 'w'); file.write('text')\n{keep}"
    assert run_python(source, stored.url("file")).stderr == ""
    assert stored.get("file") == b"text"


def test_a_wrapper_that_is_left_open_at_exit_writes_its_end(stored, run_python):
    run_python(
        """
        import sys, zipfile, tensorflow, tf_s3e_filesystem as s3e

        archive = zipfile.ZipFile(s3e.open(sys.argv[1], "wb"), "w")
        archive.writestr("name", "text")
        """,
        stored.url("file"),
    )
    assert zipfile.ZipFile(io.BytesIO(stored.get("file"))).read("name") == b"text"


def test_a_reader_that_is_left_open_at_exit_prints_nothing(stored, run_python):
    source = "import os, sys, tf_s3e_filesystem as s3e; os.kept = s3e.open(sys.argv[1]), s3e"
    assert run_python(source, stored.put("file", b"x")).stderr == ""


def test_what_a_daemon_thread_was_writing_at_exit_is_not_stored(stored, run_python):
    run_python(
        """
        import sys, threading, time, tf_s3e_filesystem as s3e

        def work():
            with s3e.open(sys.argv[1], "wb") as file:
                file.write(b"half")
                started.set()
                time.sleep(600)

        started = threading.Event()
        threading.Thread(target=work, daemon=True).start()
        started.wait()
        """,
        stored.put("file", b"old"),
    )
    assert stored.get("file") == b"old"


EARLIER_HANDLER = """
    import atexit, ctypes, os, sys

    @atexit.register
    def handler():
        {}

    import tf_s3e_filesystem as s3e
    {}
"""


@pytest.mark.parametrize("in_handler", [False, True])
def test_an_exit_handler_from_before_the_import_sees_variables(stored, run_python, in_handler):
    change = "os.environ['AWS_ENDPOINT_URL'] = sys.argv[2]"
    read = "print(s3e.open(sys.argv[1]).read())"
    parts = (f"{change}; {read}", "") if in_handler else (read, change)
    result = run_python(
        EARLIER_HANDLER.format(*parts),
        stored.put("file", b"x"),
        os.environ["AWS_ENDPOINT_URL"],
        env={"AWS_ENDPOINT_URL": "http://127.0.0.1:9", "S3E_MAX_ATTEMPTS": "1"},
    )
    assert (result.stdout, result.stderr) == ("b'x'\n", "")


def test_what_such_a_handler_leaves_open_is_stored(stored, run_python):
    write = "file = s3e.open(sys.argv[1], 'w'); file.write('text')"
    keep = "ctypes.pythonapi.Py_IncRef(ctypes.py_object(file))"
    run_python(EARLIER_HANDLER.format(f"{write}; {keep}", ""), stored.url("file"))
    assert stored.get("file") == b"text"
