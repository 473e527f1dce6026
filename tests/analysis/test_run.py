"""`tf-darshan run` and `doctor`, each in a process of its own."""

import os
import signal
import subprocess
import sys
import textwrap
import time

import pytest
from darshan import DarshanReport

from tools.link import Fault, Shape


@pytest.fixture
def start(tmp_path):
    processes = []

    def start(source, *options, arguments=(), env=None):
        script = tmp_path / f"job{len(processes)}.py"
        script.write_text(textwrap.dedent(source))
        command = [sys.executable, "-m", "tf_darshan", "run", *options, script.name, *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        environment = {**os.environ, **(env or {})}
        processes.append(subprocess.Popen(command, cwd=tmp_path, env=environment, **pipes))
        return processes[-1]

    (tmp_path / "data").mkdir()
    for name in "abcd":
        (tmp_path / "data" / name).write_bytes(bytes(1000))
    yield start
    for process in processes:
        process.kill()
        with process:
            pass


def bytes_read(report, tmp_path, name, logs="logs"):
    profiles = report(tmp_path / logs, "--under", tmp_path / "data" / name)
    return [profile["posix"]["bytes_read"] for profile in profiles]


def test_a_script_runs_unchanged_even_if_it_profiles_and_forks(start, report, tmp_path, bucket):
    job = start(
        f"""
        import multiprocessing, pickle, sys, time
        from signal import SIG_DFL, SIGTERM, signal
        import tensorflow as tf

        assert __name__ == "__main__" and sys.argv[1:] == ["--logdir", "x y"]
        tf.io.write_file("s3://{bucket}/key", tf.io.read_file("data/a"))
        with tf.profiler.experimental.Profile("own"):
            tf.io.read_file("data/b")
        assert pickle.loads(pickle.dumps(signal)) is signal
        forks = multiprocessing.get_context("fork")
        ready = forks.Event()

        def work():
            signal(signalnum=SIGTERM, handler=SIG_DFL)
            ready.set()
            time.sleep(200)

        for wait in (ready.wait, lambda: None):
            child = forks.Process(target=work)
            child.start()
            wait()
            child.terminate()
            child.join()
            assert child.exitcode == -15
        paths = tf.data.Dataset.from_tensor_slices(["data/c", "data/d"])
        assert paths.map(tf.strings.length).options().threading.private_threadpool_size is None
        contents = paths.map(tf.io.read_file)
        assert contents._input_dataset._num_parallel_calls == 5
        assert contents.options().threading.private_threadpool_size > 5
        assert [len(data) for data in contents.as_numpy_iterator()] == [1000, 1000]
        sys.exit(7)
        """,
        "--piece=1h",
        arguments=["--logdir", "x y"],
        env={"TF_DARSHAN_READ_PARALLELISM": "5"},
    )
    _, errors = job.communicate()
    assert job.returncode == 7, errors
    assert "tf-darshan report logs" in errors
    assert [bytes_read(report, tmp_path, name) for name in "abc"] == [[1000, 0], [0, 0], [0, 1000]]
    assert bytes_read(report, tmp_path, "b", "own") == [1000]
    assert report(tmp_path / "logs")[0]["s3"]["bytes_written"] == 1000


def test_sigterm_saves_all_while_the_script_is_stuck_in_an_op(start, report, jobs, tmp_path):
    job = start(
        """
        import tensorflow as tf

        tf.io.read_file("data/a")
        queue = tf.queue.FIFOQueue(1, tf.int32)
        print("ready", flush=True)
        queue.dequeue()
        """,
        "--piece=1h",
    )
    assert job.stdout.readline() == "ready\n"
    time.sleep(0.2)
    job.terminate()
    assert job.wait() == -signal.SIGTERM
    assert bytes_read(report, tmp_path, "a") == [1000]
    assert [(each["scope"], each["finished"]) for each in jobs(tmp_path)] == [("script", True)]


@pytest.mark.parametrize(
    ("handler", "status"),
    [
        ("signal.signal(signal.SIGTERM, previous); time.sleep(2); sys.exit(3)", 3),
        ("previous(*arguments) if callable(previous) else sys.exit(4)", 4),
        ("os._exit(5)", 5),
        ("signal.signal(signal.SIGTERM, signal.SIG_DFL); os.kill(os.getpid(), 15)", -15),
    ],
    ids=["restores", "chains", "exits", "raises again"],
)
def test_a_scripts_own_handler_decides_and_the_capture_is_kept(
    start, report, tmp_path, handler, status
):
    job = start(
        f"""
        import os, signal, sys, time

        def handle(*arguments):
            {handler}

        previous = signal.signal(signal.SIGTERM, handle)
        assert (previous, signal.getsignal(signal.SIGTERM)) == (signal.SIG_DFL, handle)
        open("data/a", "rb").read()
        print("ready", flush=True)
        while True:
            time.sleep(0.1)
        """,
        "--piece=1h",
    )
    assert job.stdout.readline() == "ready\n"
    job.terminate()
    assert job.wait() == status
    assert sum(bytes_read(report, tmp_path, "a")) == 1000


def test_sigterm_ends_a_job_whose_messages_have_nowhere_to_go(start):
    job = start("import time; print('ready', flush=True); time.sleep(200)", "--delay=1h")
    assert job.stdout.readline() == "ready\n"
    job.stderr.close()
    job.terminate()
    assert job.wait() == -signal.SIGTERM


def test_the_capture_ends_after_its_duration_and_the_script_runs_on(start, report, tmp_path):
    job = start(
        """
        import glob, time

        while not glob.glob("logs/plugins/profile/*/*.pb"):
            time.sleep(0.05)
        print(len(open("data/a", "rb").read()))
        """,
        "--duration=200ms",
    )
    assert job.communicate()[0] == "1000\n"
    assert bytes_read(report, tmp_path, "a") == [0]


def test_a_script_has_its_file_its_arguments_its_output_and_its_classes(start, tmp_path):
    job = start(
        """
        import atexit, os, pickle, sys
        class State: pass
        atexit.register(lambda: open("state", "wb").write(pickle.dumps(State())))
        print(os.path.isabs(__file__), *sys.argv)
        sys.stdout.close()
        """,
        arguments=["--", "-x"],
    )
    assert (job.communicate()[0], job.returncode) == ("True job0.py -- -x\n", 0)
    assert b"State" in (tmp_path / "state").read_bytes()


def test_a_long_run_is_saved_in_pieces_after_the_delay(start, report, tmp_path):
    job = start(
        """
        import glob, os, signal, time
        import tf_darshan

        assert tf_darshan.snapshot() is None
        while len(glob.glob("logs/plugins/profile/*/*.pb")) < 3:
            time.sleep(0.05)
        os.kill(os.getpid(), signal.SIGKILL)
        """,
        "--delay=3s",
        "--piece=200ms",
    )
    assert job.wait() == -signal.SIGKILL, job.stderr.read()
    profiles = report(tmp_path / "logs")
    assert len(profiles) >= 2


def test_four_ranks_share_a_folder_and_the_slow_one_is_named(
    start, cli, report, tmp_path, minio, bucket, link
):
    for rank in range(4):
        for name in ("warm", "even", "uneven"):
            minio.client().put_object(Bucket=bucket, Key=f"{name}{rank}", Body=bytes(1000))
    link.reshape(Shape(first_byte_seconds=0.6))
    link.inject(Fault("delay", target="uneven2", seconds=2.4, times=None))
    source = f"""
        import glob, os, time
        import tensorflow as tf

        rank = os.environ["SLURM_PROCID"]
        tf.io.read_file(f"s3://{bucket}/warm{{rank}}")
        for name in ("even", "uneven"):
            open(f"ready-{{name}}{{rank}}", "w").close()
            while len(glob.glob(f"ready-{{name}}*")) < 4:
                time.sleep(0.01)
            with tf.profiler.experimental.Profile(name):
                for _ in range(3):
                    tf.io.read_file(f"s3://{bucket}/{{name}}{{rank}}")
        """
    ranks = [{"SLURM_PROCID": str(rank), "SLURM_JOB_ID": "77"} for rank in range(4)]
    for job in [start(source, "--delay=1h", env=env) for env in ranks]:
        assert job.wait() == 0, job.stderr.read()
    for name, slow in (("even", []), ("uneven", [2])):
        profiles = report(tmp_path / name)
        assert sorted((p["rank"], p["job_id"], p["s3"]["bytes_read"]) for p in profiles) == [
            (rank, "77", 3000) for rank in range(4)
        ]
        named = [p["rank"] for p in profiles for f in p["findings"] if f["id"] == "straggler-host"]
        assert named == slow
    text = cli("report", tmp_path / "uneven").out
    assert "4 workers on 1 host" in text
    assert "Rank 2 on" in text


def test_doctor_passes_here_and_names_a_mistyped_setting(cli, monkeypatch):
    assert "was counted exactly" in cli("doctor").out
    monkeypatch.setenv("S3E_BLOCKSIZE", "1MiB")
    assert "did you mean S3E_BLOCK_SIZE?" in cli("doctor", status=1).out


def test_bad_arguments_are_named(cli, tmp_path):
    assert "no such script" in cli("run", tmp_path / "absent.py", status=1).err
    assert "absent.py: no such" in cli("run", "absent.py", "--d", "128", status=1).err
    assert "absent.py: no such" in cli("run", "--piece", "1", "--", "absent.py", status=1).err
    assert "required: SCRIPT" in cli("run", status=2).err
    assert "a time such as" in cli("run", "--delay", "soon", "x.py", status=2).err


def test_reading_needs_no_tensorflow_and_a_later_import_is_joined(run_python):
    run_python(
        """
        import os, sys
        import tf_darshan
        from tf_darshan._cli import main

        assert main(["report", sys.argv[1]]) == 0
        assert not {"tensorflow", "keras"} & set(sys.modules)
        import tensorflow as tf

        with tf.profiler.experimental.Profile("logs"):
            tf.io.write_file("out", "abc")
        assert tf_darshan.load("logs")[0].under("out").summary.bytes_written == 3
        """,
        os.path.join(os.path.dirname(__file__), "fixtures"),
    )


def test_a_script_is_found_above_a_linked_folder(tmp_path):
    (tmp_path / "app/bin").mkdir(parents=True)
    (tmp_path / "bin").symlink_to("app/bin")
    (tmp_path / "app/job.py").write_text("import sys; print(sys.path[0])")
    command = [sys.executable, "-m", "tf_s3e_filesystem", "bin/../job.py"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == f"{tmp_path}/app\n"


def test_a_scripts_workers_are_in_its_job_and_its_secrets_are_nowhere(start, cli, jobs, tmp_path):
    (tmp_path / "data/a").write_bytes(bytes(1_000_000))
    job = start(
        """
        import multiprocessing, sys

        def read(_):
            return len(open("data/a", "rb").read()), "tensorflow" in sys.modules

        if __name__ == "__main__":
            with multiprocessing.get_context("fork").Pool(2) as pool:
                pool.map(read, range(40))
            with multiprocessing.get_context("spawn").Pool(2) as pool:
                assert set(pool.map(read, range(40))) == {(1_000_000, False)}
        """,
        arguments=["--hf-token=SECRET"],
        env={"TF_DARSHAN_INCLUDE": "data"},
    )
    assert job.wait() == 0, job.stderr.read()
    (found,) = jobs(tmp_path / "logs")
    assert (found["bytes_read"], found["ranks"][0]["command"]) == (80_000_000, "job0.py")
    assert len(found["profiles"]) == 1
    (log,) = cli("export", tmp_path / "logs", "-o", tmp_path / "exported").out.split()
    assert DarshanReport(log, read_all=False).metadata["exe"].strip() == "job0.py"
    files = filter(os.path.isfile, (tmp_path / "logs").rglob("*"))
    assert not any(b"SECRET" in path.read_bytes() for path in files)


@pytest.mark.parametrize("first", ["import tensorflow", "from keras import layers"])
def test_a_script_may_set_variables_before_its_imports(start, report, tmp_path, first):
    job = start(
        f"""
        import os, sys
        assert not {{"tensorflow", "keras"}} & set(sys.modules)
        os.environ["KERAS_BACKEND"] = "jax"
        {first}
        import keras, tensorflow as tf
        assert keras.backend.backend() == "jax"
        tf.io.read_file("data/a")
        """
    )
    errors = job.communicate(timeout=200)[1]
    assert job.returncode == 0, errors
    assert bytes_read(report, tmp_path, "a") == [1000]
