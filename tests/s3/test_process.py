"""Importing, loading twice, forking and exiting, each in a fresh interpreter."""

import signal
import subprocess
import sys
import time

from tests.s3.stored import MIB, noise
from tf_s3e_filesystem._native import LIBRARY_PATH
from tools.link import Fault

WITHOUT_TENSORFLOW = "import sys; sys.modules['tensorflow'] = None\n"


def test_an_unchanged_script_that_copies_first_and_exits_in_mid_read(stored, link, tmp_path):
    data = noise(24 * MIB)
    stored.put("a", data)
    link.inject(Fault("stall", method="GET", header=r"range: bytes=\d{8}", times=None))
    (tmp_path / "beside.py").write_text("")
    (tmp_path / "job.py").write_text(
        "import importlib, os, sys, beside\n"
        "import tensorflow as tf\n"
        "assert (__name__, sys.argv[2:]) == ('__main__', ['--help', '--'])\n"
        "url = sys.argv[1]\n"
        "tf.io.gfile.copy(url + 'a', url + 'b')\n"
        "importlib.reload(sys.modules['tf_s3e_filesystem'])\n"
        "reading = tf.io.gfile.GFile(url + 'a', 'rb')\n"
        "reading.read(3 << 20)\n"
        "writing = tf.io.gfile.GFile(url + 'never-closed', 'w')\n"
        "writing.write('kept')\n"
    )
    folder = tmp_path / "read-only"
    folder.mkdir(0o555)
    command = [sys.executable, "-m", "tf_s3e_filesystem", tmp_path / "job.py"]
    result = subprocess.run(
        [*command, stored.url(), "--help", "--"], cwd=folder, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert "Warning" not in result.stderr
    assert (stored.get("b"), stored.get("never-closed")) == (data, b"kept")
    assert list(folder.iterdir()) == []


def test_a_script_keeps_its_search_path_under_safe_path(tmp_path, monkeypatch):
    (script := tmp_path / "job.py").write_text("import sys; print(sys.path)")
    monkeypatch.setenv("PYTHONSAFEPATH", "1")
    plain, ours = (
        subprocess.check_output([sys.executable, *launcher, script])
        for launcher in ([], ["-m", "tf_s3e_filesystem"])
    )
    assert ours == plain


def test_beside_another_owner_of_s3(stored, run_python, tmp_path):
    # The other owner is a copy of the library whose second scheme has another name.
    (tmp_path / "other.so").write_bytes(LIBRARY_PATH.read_bytes().replace(b"s3e\0", b"s3x\0"))
    (tmp_path / "crt").symlink_to(LIBRARY_PATH.with_name("crt"))
    stored.put("f", b"ours")
    result = run_python(
        f"""
        import tensorflow as tf
        tf.experimental.register_filesystem_plugin("./other.so")
        import tf_s3e_filesystem
        print(tf.io.gfile.GFile("s3e://{stored.bucket}/f").read())
        """
    )
    assert result.stdout == "ours\n"
    assert "already registered s3://" in result.stderr


def test_importing_loads_no_tensorflow_and_starts_nothing(link, run_python):
    run_python(
        "import os, sys, tf_s3e_filesystem\n"
        "assert 'tensorflow' not in sys.modules\n"
        "held = [os.path.realpath(each) for each in os.scandir('/proc/self/fd')]\n"
        "assert not any('socket' in each or 'eventpoll' in each for each in held), held"
    )
    assert link.requests() == []


def test_a_bad_variable_fails_the_import(run_python):
    source = WITHOUT_TENSORFLOW + "import tf_s3e_filesystem"
    result = run_python(source, env={"S3E_BLOCK_SIZE": "big"}, check=False)
    assert "ValueError: S3E_BLOCK_SIZE" in result.stderr


def test_forked_children_write_and_leave_the_parents_upload_alone(stored, run_python):
    run_python(
        """
        import os, sys
        sys.modules["tensorflow"] = None
        import tf_s3e_filesystem as s3e

        file = s3e.open(sys.argv[1] + "parent", "wb")
        file.write(bytes(17 << 20))
        for child in range(4):
            if os.fork() == 0:
                with s3e.open(f"{sys.argv[1]}child-{child}", "wb") as own:
                    own.write(b"own")
                sys.exit()
        assert [os.wait()[1] for _ in range(4)] == [0] * 4
        file.write(b"end")
        file.close()
        """,
        stored.url(),
    )
    assert stored.get("parent") == bytes(17 * MIB) + b"end"
    assert [stored.get(f"child-{child}") for child in range(4)] == [b"own"] * 4


def test_ctrl_c_aborts_an_upload_that_is_stuck(stored, link):
    link.inject(Fault("delay", target="partNumber=2", times=None))
    source = WITHOUT_TENSORFLOW + (
        "import signal, tf_s3e_filesystem as s3e\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "with s3e.open(sys.argv[1], 'wb') as file:\n"
        "    file.write(bytes(9 << 20))\n"
    )
    with subprocess.Popen([sys.executable, "-c", source, stored.url("f")]) as job:
        while not any(each.fault for each in link.requests()) and job.poll() is None:
            time.sleep(0.05)
        # Again and again, as one that comes between two waits is left to the interpreter.
        for _ in range(100):
            if link.requests("DELETE") or job.poll() is not None:
                break
            job.send_signal(signal.SIGINT)
            time.sleep(0.5)
        else:
            job.kill()
    assert job.returncode != 0
    assert [each.fault for each in link.requests()].count("delay") == 1
    assert (stored.listing(), stored.open_uploads()) == ([], [])


def test_ctrl_c_spares_a_write_on_another_thread(stored, link, run_python):
    link.inject(Fault("delay", method="PUT", seconds=2.5))
    run_python(
        """
        import signal, sys, threading, time
        signal.signal(signal.SIGINT, signal.default_int_handler)
        import tf_s3e_filesystem as s3e

        file = s3e.open(sys.argv[1], "wb")
        file.write(b"new")
        closing = threading.Thread(target=file.close)
        closing.start()
        time.sleep(0.3)
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            closing.join()
        """,
        stored.url("f"),
    )
    assert [each.status for each in link.requests("PUT")] == [200]


def test_an_upload_touches_no_freed_memory(minio, bucket, run_python):
    # glibc then overwrites each block as it is freed, which turns a late use into a crash.
    poison = {"GLIBC_TUNABLES": "glibc.malloc.perturb=165:glibc.malloc.tcache_count=0"}
    source = f"""
        import tf_s3e_filesystem as s3e

        for index in range(20):
            with s3e.open("s3://{bucket}/k", "wb") as file:
                file.write(b"%d" % index)
        """
    run_python(source, env=poison)
    assert minio.client().get_object(Bucket=bucket, Key="k")["Body"].read() == b"19"
