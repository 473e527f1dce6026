"""Real jobs, whose verdict and advice must hold for all of the job."""

import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import keras
import numpy as np
import pytest
import tensorflow as tf

import tf_arrow_ops
import tf_darshan
import tf_s3e_filesystem
from benchmarks.advice.testbed import KIB, MIB, capture, read_files
from examples.studies.timing import untuned
from tf_darshan._capture.counting import count_job
from tf_darshan._findings.access import many_small_files
from tf_darshan._model.inputs import Inputs
from tools.link import Shape


@pytest.fixture(scope="module")
def model():
    model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1)])
    model.compile(keras.optimizers.SGD(0.0), "mae", jit_compile=False)
    return model


@pytest.fixture
def fit(model, jobs, tmp_path):
    """Trains on a number a step with the default callback, and gives the report's job."""

    def fit(numbers, *callbacks):
        data = untuned(numbers.map(lambda n: (tf.cast([[n]], tf.float32),) * 2))
        model.fit(
            data,
            verbose=0,
            shuffle=False,
            callbacks=[tf_darshan.Callback(tmp_path / "logs"), *callbacks],
        )
        return jobs(tmp_path / "logs")[-1]

    model.train_on_batch(np.ones((1, 1)), np.ones((1, 1)))
    return fit


def ids(job):
    return [finding["id"] for finding in job["findings"]]


def test_a_refill_that_the_capture_missed_is_the_jobs_delay(bed, fit, report):
    bed.link.reshape(Shape(first_byte_seconds=1.0))
    paths = tf.data.Dataset.from_tensor_slices(bed.objects([KIB] * 2))
    rows = paths.flat_map(
        lambda path: tf.data.Dataset.from_tensors(tf.io.read_file(path)).repeat(30)
    )
    job = fit(rows.map(tf.strings.length).shuffle(4))
    (window,) = report(bed.folder / "logs")
    assert (window["bytes_read"], job["bytes_read"]) == (0, 2 * KIB)
    assert "a window of" in window["verdict"]
    assert job["delay_seconds"] == pytest.approx(2.0, abs=0.4)
    assert ("I/O-bound: " in job["verdict"], ids(job)) == (True, ["input-stall"])
    assert job["ranks"][0]["steps"] == 60


def test_a_job_shorter_than_the_window_gets_a_report(bed, fit, cli):
    job = fit(
        tf.data.Dataset.from_tensor_slices(bed.files([KIB] * 3))
        .map(tf.io.read_file)
        .map(tf.strings.length)
    )
    assert (job["bytes_read"], job["profiles"], job["finished"]) == (3 * KIB, [], True)
    assert "3 steps" in cli("report", bed.folder / "logs").out


def test_a_fit_that_raises_is_counted_to_its_end_and_no_further(bed, fit, jobs):
    failing = keras.callbacks.LambdaCallback(on_train_batch_end=lambda batch, logs: 1 / (2 - batch))
    with pytest.raises(ZeroDivisionError):
        fit(tf.data.Dataset.range(5), failing)
    deadline = time.monotonic() + 30
    while not any(b'"finished": true' in p.read_bytes() for p in bed.folder.rglob("*.json")):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    assert jobs(bed.folder / "logs")[0]["ranks"][0]["steps"] == 3


def test_the_workers_of_a_py_dataset_are_in_the_job(run_python, jobs, tmp_path):
    (tmp_path / "data").write_bytes(bytes(KIB))
    run_python(
        """
        import keras, numpy as np, tf_darshan

        class Batches(keras.utils.PyDataset):
            def __len__(self):
                return 8

            def __getitem__(self, index):
                return (np.full((1, 1), len(open("data", "rb").read()), np.float32),) * 2

        model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1)])
        model.compile("sgd", "mae", jit_compile=False)
        callback = tf_darshan.Callback("logs", profile_batch=0)
        model.fit(Batches(workers=2, use_multiprocessing=True), verbose=0, callbacks=[callback])
        """,
        env={"TF_DARSHAN_INCLUDE": "data"},
    )
    (job,) = jobs(tmp_path / "logs")
    # Keras may read ahead into an epoch that never comes.
    assert 8 * KIB <= job["bytes_read"] <= 16 * KIB
    assert job["ranks"][0]["workers"] >= 2


def test_slow_decoding_is_named(bed, fit):
    (path,) = bed.files([0])
    tf.io.write_file(path, tf.io.encode_jpeg(tf.zeros((3000, 3000, 3), tf.uint8)))
    decode = lambda data: tf.io.decode_jpeg(data)[0, 0, 0]  # noqa: E731
    job = fit(
        tf.data.Dataset.from_tensors(path).repeat(24).map(tf.io.read_file).map(decode).prefetch(1)
    )
    assert job["verdict"].startswith("Input-bound, but not by I/O")
    assert ids(job) == ["slow-stage", "not-io-bound"]
    assert "The slow stage is Map" in job["findings"][0]["evidence"]
    assert "DecodeJpeg" in job["findings"][0]["evidence"]


@pytest.mark.parametrize("threads", [0, 2])
def test_a_slow_listing_is_the_first_finding(bed, jobs, threads):
    paths, logs = bed.objects([KIB] * 40), bed.new_folder()

    def script():
        with ThreadPoolExecutor(2) as pool:
            assert not any((pool.map if threads else map)(tf.io.gfile.isdir, paths))
        read_files(paths, 40)()

    counter = count_job(str(logs), "script")
    (window,) = capture(script, logs)
    counter.finish()
    (job,) = jobs(logs)
    assert ids(job)[0] == "slow-listing"
    assert min(job["delay_seconds"], window.waiting.delay_seconds) > 0.4


def test_opening_an_object_in_python_is_time_in_io(bed):
    (path,) = bed.objects([KIB])
    (profile,) = capture(lambda: tf_s3e_filesystem.open(path, "rb").close(), bed.new_folder())
    assert profile.summary.busy_seconds >= 0.02


def test_a_serial_map_over_s3_is_told_to_use_many_threads(bed):
    paths = bed.objects([KIB] * 16)
    (profile,) = capture(
        lambda: [(read_files([p], 1)(), time.sleep(0.02)) for p in paths], bed.new_folder()
    )
    assert (
        "num_parallel_calls=64"
        in next(f for f in profile.findings if f.id == "serial-reads").change
    )


@pytest.mark.parametrize("splits", [[""], ["train", "val"]])
def test_the_pack_command_runs_as_pasted(bed, splits):
    top = bed.folder / "it's $my\tdata"
    paths = [top / split / f"class{i % 2}/{i}.jpg" for split in splits for i in range(64)]
    for path in [*paths, bed.folder / "settings.json"]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"\xff\xd8\xff" + bytes(KIB))
    (profile,) = capture(lambda: [p.read_bytes() for p in (*paths, path)], bed.new_folder())
    inputs = Inputs(profile._stored)
    change = many_small_files(inputs).change
    python = f'python() {{ {shlex.quote(sys.executable)} "$@"; }}'
    subprocess.run(["bash", "-ec", f"{python}\n{change}"], check=True)
    assert [tf_arrow_ops.info(f"{top / split}-shards").rows for split in splits] == [64] * len(
        splits
    )


def test_a_mapped_read_is_timed_once(bed):
    tf_arrow_ops.write_dataset(
        {"x": np.zeros((64, MIB // 8), np.uint8)}, shards := bed.new_folder()
    )
    (profile,) = capture(lambda: list(tf_arrow_ops.dataset(shards, batch_size=8)), bed.new_folder())
    seconds = dict(
        zip(*profile.summary.calls.select(["name", "seconds"]).to_pydict().values(), strict=True)
    )
    assert seconds["mmap"] == 0 < seconds["mapped read"]


def test_reads_behind_steps_that_never_ask_tf_data_give_no_verdict(bed, jobs, tmp_path):
    bed.link.reshape(Shape(first_byte_seconds=0.3))
    (path,) = bed.objects([KIB])
    counter = count_job(str(tmp_path), "fit")
    with ThreadPoolExecutor(1) as pool:
        pool.submit(tf.io.read_file, path).result()
    counter.count_step()
    counter.finish()
    assert jobs(tmp_path)[0]["verdict"].startswith("Cannot tell")
