"""A shuffled epoch of 100 KB rows, sorted into 1,000 classes, on the reference link."""

import statistics
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

import tf_arrow_ops as arrow_ops
from benchmarks import results
from benchmarks.arrow.link import CAP
from benchmarks.processes import environment, in_child, memory_growth
from benchmarks.reference import reference_s3

SHARDS = "s3://bench/sorted"
ROW_BYTES = 100_000
BATCH = 256


def _sorted_rows(rows: int) -> Iterator[dict[str, Any]]:
    noise = np.random.default_rng(0).integers(0, 256, (BATCH, ROW_BYTES), np.uint8)
    for start in range(0, rows, BATCH):
        yield {"x": noise, "label": np.arange(start, start + BATCH) * 1000 // rows}


def _shuffled(seed: int) -> Any:
    return arrow_ops.dataset(SHARDS, batch_size=BATCH, shuffle=True, seed=seed)


def cold_epoch(seed: int) -> list[float]:
    """Seconds to the first batch and to the last, classes in a batch, CPU seconds and MiB."""
    list(tf.data.Dataset.range(1).map(tf.identity))  # An idle TensorFlow has started its threads.
    times, classes = [], []

    def work() -> None:
        dataset = _shuffled(seed)
        start = time.perf_counter()
        for batch in dataset:
            times.append(time.perf_counter() - start)
            classes.append(len(np.unique(batch["label"])))

    cpu = time.process_time()
    memory = memory_growth(work)
    return [times[0], times[-1], statistics.mean(classes), time.process_time() - cpu, memory]


def run(folder: Path, scale: float, runs: int) -> None:
    rows = BATCH * max(1, round(52 * scale))
    size = rows * ROW_BYTES
    with reference_s3("bench") as (minio, link):
        with environment(minio.environ()):
            arrow_ops.write_dataset(_sorted_rows(rows), SHARDS)
        epochs = [in_child(cold_epoch, seed) for seed in range(runs)]
        with environment({"S3E_CACHE_DIR": str(folder), "S3E_CACHE_LIMIT": str(2 * size)}):
            dataset = _shuffled(0)
            for _ in range(2):
                link.clear_requests()
                dataset.reduce(0, lambda count, _: count + 1)
            again = link.bytes_down("GET") / size
    first, seconds, classes, cpu, memory = map(statistics.median, zip(*epochs, strict=True))
    rate = size / seconds
    results.report(
        "arrow-shuffled-link",
        f"{size / 1e6:,.0f} MB of 100 KB rows, shuffled, on the reference link",
        ["MB/s", "Share of the cap", "CPU s/GiB", "Classes in 256", "First batch, s", "MiB"],
        [[rate / 1e6, rate / CAP, cpu / size * 2**30, classes, first, memory]],
    )
    results.target("MB/s", rate / 1e6, at_least=320)
    results.target("classes in a batch", classes, at_least=215)
    results.target("seconds to the first batch", first, at_most=0.5)
    results.target("MiB above an idle TensorFlow", memory, at_most=512)
    results.target("share fetched again with a disk cache", again, at_most=0.01)
