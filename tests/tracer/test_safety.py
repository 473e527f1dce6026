"""The job never suffers for being traced."""

import shutil
from pathlib import Path

import pytest

from benchmarks.tracer.bare_capture import read_record
from tests.tracer.records import by_file, total

LINK_FLAGS = ("-Wl,-z,relro,-z,now", "-Wl,--enable-new-dtags,-rpath,$ORIGIN/beside")


@pytest.fixture
def storm(program, tmp_path):
    (tmp_path / "data").mkdir()
    for index in range(10):
        (tmp_path / f"data/{index}").write_text(f"data/{index}")
    return program("storm", *LINK_FLAGS)


def test_a_thousand_cycles_under_eight_threads(run_traced, storm, engine):
    result = run_traced(
        """
        import psutil
        from tf_darshan import _native
        storm, process = ctypes.CDLL(sys.argv[1]), psutil.Process()
        descriptors = process.num_fds()
        configure()
        storm.StartStorm()
        for cycle in range(1000):
            if cycle == 100:
                before = process.memory_info()
            storm.Allow(48)
            _native.call("start")
            storm.Allow(48)
            assert stop()
        growth = process.memory_info().rss - before.rss
        print(storm.StopStorm(), process.num_fds() - descriptors, storm.Rounds(), growth)
        """,
        storm,
        engine=engine,
    )
    errors, leaked_descriptors, rounds, growth = map(int, result.stdout.split())
    assert (errors, leaked_descriptors, result.stderr) == (0, 0, "")
    assert rounds > 1000
    assert growth < 16 << 20  # Each capture that is kept would hold about a third of a MiB.


def test_threads_that_share_files_and_reuse_descriptors(trace, storm, engine, tmp_path):
    record = trace(
        """
        import time
        storm = ctypes.CDLL(sys.argv[1])
        with capture():
            storm.StartStorm()
            storm.Allow(4000)
            while storm.Rounds() < 4000:
                time.sleep(0.01)
            assert storm.StopStorm() == 0
        Path("rounds").write_text(str(storm.Rounds()))
        """,
        storm,
        engine=engine,
    )
    rounds = int((tmp_path / "rounds").read_text())
    rows = by_file(record, "posix", tmp_path)
    shared = rows.pop("data/8")
    assert (shared["reads"], shared["bytes_read"]) == (rounds, 6 * rounds)
    assert all(row["opens"] == row["reads"] == row["closes"] for row in rows.values())
    assert sum(row["reads"] for row in rows.values()) == total(record.stdio, "reads") == rounds


def test_signal_handlers_that_do_io(trace, storm, engine, tmp_path):
    record = trace(
        """
        storm = ctypes.CDLL(sys.argv[1])
        with capture():
            storm.StartStorm()
            storm.SignalStorm(1000)
            assert storm.StopStorm() == 0
        """,
        storm,
        engine=engine,
    )
    rows = by_file(record, "posix", tmp_path)
    rows.pop("data/8"), rows.pop("data/9", None)
    assert rows
    assert all(row["opens"] == row["reads"] for row in rows.values())


def test_forks_and_cancellation_under_io_threads(trace, storm, engine, tmp_path):
    record = trace(
        """
        storm = ctypes.CDLL(sys.argv[1])
        storm.CancelReader.restype = ctypes.c_bool
        storm.StartStorm()
        with capture():
            assert storm.CancelReader()
        with capture():
            assert storm.ForkChildren(60) == 0
        assert storm.StopStorm() == 0
        """,
        storm,
        engine=engine,
    )
    assert "data/9" not in by_file(record, "posix", tmp_path)
    assert record.forks == 60
    assert "child processes is not recorded" in " ".join(record.warnings)


def test_a_worker_that_was_started_earlier_is_a_stated_gap(trace, tmp_path):
    (tmp_path / "data").write_bytes(bytes(3 << 20))
    record = trace(
        """
        import subprocess
        source = "print(flush=True); input(); print(len(open('data').read()), flush=True); input()"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        with subprocess.Popen([sys.executable, "-c", source], **pipes) as worker:
            worker.stdout.readline()
            with capture("idle"):
                pass
            with capture():
                worker.stdin.write(b"\\n")
                worker.stdout.readline()
            worker.kill()
        """
    )
    assert not read_record(tmp_path / "idle").warnings
    assert "Child processes read or wrote 3 MiB" in record.warnings[0]


def test_a_forked_child_can_capture_for_itself(trace, engine):
    record = trace(
        """
        with capture():
            Path("parent").write_text("x")
        if os.fork() == 0:
            with capture():
                Path("child").write_text("xyz")
            os._exit(0)
        assert os.wait()[1] == 0
        """,
        engine=engine,
    )
    assert (record.engine, total(record.posix, "bytes_written")) == (engine, 3)


def test_a_subprocess_does_not_disturb_the_parents_descriptors(trace, tmp_path):
    record = trace(
        """
        import subprocess
        with capture():
            fd = os.open("a", os.O_RDWR | os.O_CREAT)
            os.write(fd, b"abc")
            subprocess.run(["/bin/echo"], stdout=fd, check=True)
            print("to the pipe", flush=True)
            os.write(fd, b"abc")
        """
    )
    row = by_file(record, "posix", tmp_path)["a"]
    assert (row["opens"], row["writes"], row["consecutive_writes"]) == (1, 2, 1)


def test_stop_does_not_wait_for_a_stalled_read(trace, program, tmp_path):
    (tmp_path / "a").write_bytes(bytes(14))
    record = trace(
        """
        import signal, threading, time
        signal.signal(signal.SIGUSR1, lambda *_: None)
        fd, read = os.open("a", os.O_RDONLY), []
        thread = threading.Thread(target=lambda: read.append(os.pread(fd, 14, 0)))
        with capture():
            thread.start()
            while not Path("stalled").exists():
                time.sleep(0.01)
            time.sleep(0.3)
        with capture("next"):
            while thread.is_alive():
                signal.pthread_kill(thread.ident, signal.SIGUSR1)
                thread.join(0.1)
        assert read == [bytes(14)]
        """,
        LD_PRELOAD=program("slow_disk"),
    )
    assert "1 call(s) were still waiting" in record.warnings[0]
    assert total(read_record(tmp_path / "next").posix, "reads") == 0


def test_the_tables_are_restored_and_the_loader_is_not_misled(run_traced, storm, program):
    beside = Path(storm).with_name("beside")
    beside.mkdir(exist_ok=True)
    shutil.copy(program("slow_disk"), beside / "libneighbour.so")
    run_traced(
        """
        storm = ctypes.CDLL(sys.argv[1])
        storm.FsyncAddress.restype = ctypes.c_void_p
        storm.LoadsBesideItself.restype = storm.FindsNext.restype = ctypes.c_bool
        def state():
            maps = Path("/proc/self/maps").read_text().splitlines()
            return storm.FsyncAddress(), [line for line in maps if "libstorm" in line]
        before = state()
        with capture():
            assert state()[0] != before[0] and state()[1] == before[1]
            assert storm.LoadsBesideItself(b"libneighbour.so")
            assert storm.LoadsBesideItself(b"$ORIGIN/beside/libneighbour.so")
            assert storm.FindsNext(b"__cxa_throw")
            try:
                ctypes.CDLL("/no/such.so")
            except OSError as error:
                assert "No such file" in str(error)
        assert state() == before
        """,
        storm,
    )


def test_a_failure_is_reported_once_and_the_job_goes_on(run_traced):
    result = run_traced(
        """
        import psutil, resource
        _, ceiling = resource.getrlimit(resource.RLIMIT_AS)
        fd = os.open("a", os.O_RDWR | os.O_CREAT)
        for _ in range(2):
            start()
            for _ in range(200_000):
                os.pread(fd, 1, 0)
            resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms, ceiling))
            for _ in range(200_000):
                assert os.pread(fd, 1, 0) == b""
            assert stop() == b""
            resource.setrlimit(resource.RLIMIT_AS, (ceiling, ceiling))
        start()
        assert stop()
        """
    )
    assert result.stderr.count("tf_darshan: could not collect") == 1
