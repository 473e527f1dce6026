"""What the schedule costs: its mixing on a disk, a billion rows, and a mixture of sources."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

import tf_arrow_ops as arrow_ops
from benchmarks import results
from benchmarks.arrow.decoding import drain
from benchmarks.processes import in_child, peak_bytes
from examples.studies.timing import untuned

SHUFFLED: dict[str, Any] = {"shuffle": True, "seed": 0}


def _classes(folder: Path, scale: float) -> None:
    rows = 1000 * max(1, round(13 * scale))
    labels = np.arange(rows) * 1000 // rows
    image = np.zeros((100, 100_000), np.uint8)
    batches = ({"image": image, "label": part} for part in labels.reshape(-1, 100))
    arrow_ops.write_dataset(batches, folder)
    orders = {"A permutation": np.random.default_rng(0).permutation(labels)}
    for buffer in ("32MiB", "256MiB"):
        data = arrow_ops.dataset(folder, batch_size=256, shuffle_buffer=buffer, **SHUFFLED)
        orders[f"A buffer of {buffer}"] = np.concatenate([batch["label"].numpy() for batch in data])
    found = {
        name: float(np.mean([len(set(order[i : i + 256])) for i in range(0, rows - 255, 256)]))
        for name, order in orders.items()
    }
    title = f"{rows:,} rows of 100 KB, sorted into 1,000 classes"
    results.report("arrow-classes", title, ["Order", "Classes in 256 rows"], [*found.items()])
    results.target("classes with 32 MiB", found["A buffer of 32MiB"], at_least=215)


def start_in_the_middle(path: str, copies: int) -> list[float]:
    """The index is that of one file, named many times."""
    rows = copies * arrow_ops.info(path).rows
    started = time.process_time()
    # The buffer is small, so that it does not hide what the schedule takes.
    options = {"batch_size": 256, "shuffle_buffer": "16MiB", "start_step": rows // 512, **SHUFFLED}
    next(iter(untuned(arrow_ops.dataset([path] * copies, **options))))
    return [rows, time.process_time() - started, peak_bytes() / 2**20]


def _billion(folder: Path) -> None:
    data = {"id": np.zeros(1_000_000, np.int64)}
    (path,) = arrow_ops.write_dataset(data, folder)
    rows = [in_child(start_in_the_middle, path, copies) for copies in (100, 1000)]
    header = ["Rows", "CPU s to the first batch", "Peak MiB"]
    results.report("arrow-billion", "A shuffle that starts half way", header, rows)
    results.target("growth of peak memory", rows[1][2] / rows[0][2], at_most=1.1)


def _draining(*datasets: Any) -> Callable[[], object]:
    works = [
        drain(untuned(each), lambda batch: tf.size(batch["tokens"], tf.int64)) for each in datasets
    ]
    for work in works:
        work()
    return lambda: [work() for work in works]


def _mixture(folder: Path, scale: float, runs: int) -> None:
    weights, batch_size, steps = [7, 2, 1], 100, 10 * max(1, round(60 * scale))
    paths = [str(folder / str(weight)) for weight in weights]
    for path, weight in zip(paths, weights, strict=True):
        tokens = np.zeros((steps * batch_size * weight // 10, 2048), np.int32)
        arrow_ops.write_dataset({"tokens": tokens}, path)
    options = {"batch_size": batch_size, **SHUFFLED}
    mixed = arrow_ops.dataset(paths, weights=weights, **options).take(steps)
    alone = [arrow_ops.dataset(path, **options) for path in paths]
    timings = results.in_turn({"Each alone": _draining(*alone), "Mixed": _draining(mixed)}, runs)
    rates = [[name, steps * batch_size / each.cpu_seconds] for name, each in timings.items()]
    title = "Three sources of 2,048 tokens a row, shuffled"
    results.report("arrow-mixture", title, ["Read", "Rows per CPU second"], rates)
    ratio = timings["Mixed"].cpu_seconds / timings["Each alone"].cpu_seconds
    results.target("cost of mixing", ratio, at_most=1.2)


def run(folder: Path, scale: float, runs: int) -> None:
    _classes(folder / "classes", scale)
    _billion(folder / "billion")
    _mixture(folder / "mixture", scale, runs)
