"""A job's counters, in processes without TensorFlow."""

import json
import signal
import subprocess
import sys
import textwrap

import pytest

from tests.tracer.conftest import PRELUDE
from tf_darshan._model.discovery import read_log_folder

MB = 1_000_000


@pytest.fixture
def count(tmp_path, monkeypatch):
    """Runs source as a script, and returns its jobs' counters. Only the folder `data` counts."""
    (tmp_path / "data").mkdir()
    (tmp_path / "data/a").write_bytes(bytes(MB))
    monkeypatch.setenv("TF_DARSHAN_INCLUDE", str(tmp_path / "data"))

    def run(source, status=0):
        (tmp_path / "job.py").write_text(
            f"{PRELUDE}\nimport multiprocessing, threading, time\n"
            "def read(*_): return len(Path('data/a').read_bytes())\n"
            "def count(scope='script'):\n"
            "    from tf_darshan._capture.counting import count_job\n"
            "    return count_job(os.path.abspath('logs'), scope)\n" + textwrap.dedent(source)
        )
        result = subprocess.run([sys.executable, "job.py"], cwd=tmp_path, timeout=120)
        assert result.returncode == status
        folder = read_log_folder(tmp_path / "logs", lambda profile: profile)
        return sorted(folder.counters, key=lambda counters: counters.start_time)

    return run


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_workers_are_counted_once_however_they_end(count, method):
    (job,) = count(
        f"""
        context = multiprocessing.get_context("{method}")

        def leave(done):
            read()
            assert not {{"tensorflow", "pyarrow"}} & set(sys.modules)
            done.set()
            time.sleep(100)

        def delegate():
            child = context.Process(target=read)
            child.start()
            child.join()
            os._exit(0)

        if __name__ == "__main__":
            count()
            read()
            with context.Pool(1) as pool:
                pool.map(read, range(40))
            for end in ("terminate", "kill"):
                child = context.Process(target=leave, args=[done := context.Event()])
                child.start()
                assert done.wait(60)
                getattr(child, end)()
            (child := context.Process(target=delegate)).start()
            child.join()
        """
    )
    assert (job.total("bytes_read"), job.workers, job.warnings) == (44 * MB, 5, ())


def test_a_pool_from_before_the_job_is_a_stated_gap(count):
    (job,) = count(
        """
        with multiprocessing.get_context("fork").Pool(1) as pool:
            counter = count()
            pool.map(read, range(20))
            counter.finish()
        """
    )
    assert "19.1 MiB that is not counted" in job.warnings[0]


def test_no_byte_is_lost_as_captures_start_and_stop(count, tmp_path, engine, monkeypatch):
    monkeypatch.setenv("TF_DARSHAN_ENGINE", engine)
    (job,) = count(
        """
        count()
        done, totals = threading.Event(), []

        def keep_reading():
            while not done.is_set():
                totals.append(read())

        threads = [threading.Thread(target=keep_reading) for _ in range(4)]
        [thread.start() for thread in threads]
        for _ in range(15):
            with capture():
                time.sleep(0.005)
        done.set()
        [thread.join() for thread in threads]
        Path("total").write_text(str(sum(totals)))
        """
    )
    assert job.total("bytes_read") == int((tmp_path / "total").read_text()) > 0


def test_jobs_that_follow_or_hold_each_other_count_their_own(count):
    jobs = count(
        """
        outer = count()
        for reads in (1, 2):
            read()
            inner = count("fit")
            [read() for _ in range(reads)]
            inner.finish()
        outer.finish()
        read()
        count("fit")
        Path("data/b").write_bytes(bytes(7))
        """
    )
    assert [job.total("bytes_read") / MB for job in jobs] == [5, 1, 2, 0]
    assert [job.total("bytes_written") for job in jobs] == [0, 0, 0, 7]


def test_a_killed_job_leaves_its_counters(count):
    (job,) = count(
        """
        count()
        read()
        while not list(Path("logs").rglob("*.json")):
            time.sleep(0.05)
        os.kill(os.getpid(), 9)
        """,
        status=-signal.SIGKILL,
    )
    assert (job.total("bytes_read"), job.finished) == (MB, False)


def test_a_week_is_counted_exactly_in_bounded_memory(count, tmp_path):
    """The clock is the test's, and so are the entries in the ledger."""
    (job,) = count(
        """

        counter = count()
        ledger, now = counter._ledger, time.monotonic_ns()
        time.monotonic_ns = lambda: now
        for turn in range(60):
            now += 10**9 * (7 * 24 * 3600 if turn == 30 else 15)
            counter.save()
            ledger._ring[(ledger.now() - 50_000 * (turn > 40)) % len(ledger._ring), 0] += 1000
        """
    )
    assert job.total("bytes_read") == 60_000
    assert job.seconds > 7 * 24 * 3600
    (path,) = (tmp_path / "logs").rglob("*.json")
    assert len(json.loads(path.read_text())["series"]["reads"]) <= 512


def test_the_close_of_a_written_file_is_writing(count):
    (job,) = count(
        """
        with open("data/b", "wb", buffering=0) as file:
            os.remove("data/b")  # So that closing has its pages to free.
            file.write(bytes(64 << 20))
            count()
            file.write(b"x")
        """
    )
    assert job.total("write_delay_seconds") == job.total("delay_seconds") > 0


def test_the_ledger_is_read_while_a_save_is_stuck(count):
    count(
        """
        from tf_darshan._capture import counting

        counting._LONGEST_UNREAD_SECONDS = 0.1
        counter = count()
        with counter._saving:
            counter.count_step()
            deadline = time.monotonic() + 60
            while not counter._series.columns["steps"].any():
                assert time.monotonic() < deadline
                time.sleep(0.05)
        """
    )
