"""A whole training job, from start to exit, with prefetching on and off."""

import math
import statistics
import subprocess
import sys
import time

import psutil

from benchmarks.processes import environment
from benchmarks.results import report
from benchmarks.s3.bench import GIB, MIB, Bench
from tools import ROOT

_IMAGE_SHAPE = (192, 192, 3)
_SHARDS = 4
_EPOCHS = 2
_SETTINGS = {"on": {}, "off": {"S3E_PREFETCH_BLOCKS": "0"}}


def _train(urls: list[str]) -> None:
    import keras
    import tensorflow as tf

    import tf_s3e_filesystem  # noqa: F401 (registers s3://)

    def parse(records: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        pixels = tf.io.decode_raw(records, tf.uint8)
        return tf.reshape(pixels, (-1, *_IMAGE_SHAPE)), pixels[:, 0] % 10

    layers = keras.layers
    model = keras.Sequential(
        [
            keras.Input(_IMAGE_SHAPE),
            layers.Rescaling(1 / 255),
            layers.Conv2D(16, 4, strides=4, activation="relu"),
            layers.Conv2D(32, 3, strides=2, activation="relu"),
            layers.GlobalAveragePooling2D(),
            layers.Dense(10, activation="softmax"),
        ]
    )
    model.compile("adam", "sparse_categorical_crossentropy")
    batches = tf.data.TFRecordDataset(urls).batch(64).map(parse).prefetch(2)
    for _ in range(_EPOCHS):
        for images, labels in batches:
            model.train_on_batch(images, labels)


def _job(urls: list[str]) -> tuple[float, float, float]:
    """Seconds, CPU seconds, and resident GiB-seconds."""
    cpu_before = sum(psutil.Process().cpu_times()[2:4])
    started = sampled = time.perf_counter()
    memory = 0.0
    with subprocess.Popen([sys.executable, "-m", __name__, *urls], cwd=ROOT) as job:
        process = psutil.Process(job.pid)
        while job.poll() is None:
            time.sleep(0.05)
            previous, sampled = sampled, time.perf_counter()
            memory += process.memory_info().rss / GIB * (sampled - previous)
    if job.returncode:
        raise subprocess.CalledProcessError(job.returncode, job.args)
    return sampled - started, sum(psutil.Process().cpu_times()[2:4]) - cpu_before, memory


def run(bench: Bench) -> None:
    size, record = bench.size // _SHARDS, math.prod(_IMAGE_SHAPE)
    files = [bench.record_file(f"train-{index}", size, record) for index in range(_SHARDS)]
    urls = [bench.upload(file) for file in files]
    jobs: dict[str, list[tuple[float, float, float]]] = {name: [] for name in _SETTINGS}
    for _ in range(bench.runs):
        for name, variables in _SETTINGS.items():
            with environment(variables):
                jobs[name].append(_job(urls))

    cores = len(psutil.Process().cpu_affinity())
    rows = []
    for name, runs in jobs.items():
        seconds, cpu, memory = map(statistics.median, zip(*runs, strict=True))
        rows.append([name, seconds, cores * seconds / 3600, cpu / 3600, memory / 3600])
    report(
        "s3_training",
        f"{_EPOCHS} epochs of a small CNN over {bench.size / MIB:,.0f} MiB, on {cores} cores",
        ["Prefetching", "Seconds", "Core-hours held", "Core-hours used", "Memory, GiB-hours"],
        rows,
    )


if __name__ == "__main__":
    _train(sys.argv[1:])
