"""Peak memory and time for some data and for ten times as much, each in a new process."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

import tf_arrow_ops as arrow_ops
from benchmarks import results
from benchmarks.arrow.decoding import drain, read_every_byte
from benchmarks.arrow.link import image_batches
from benchmarks.processes import in_child, peak_bytes
from examples.studies.timing import untuned


def _text_batches(count: int) -> Iterator[dict[str, Any]]:
    """As large as the images, and compressed about twenty times."""
    random = np.random.default_rng(0)
    texts = [random.bytes(100).hex() * 12 for _ in range(4000)]
    for _ in range(count):
        yield {"text": texts}


def _consume(batch: Any) -> Any:
    if "image" in batch:
        return read_every_byte(batch["image"])
    return tf.cast(tf.reduce_sum(tf.strings.length(batch["text"])), tf.int64)


def measure(folder: str, shuffle: bool, runs: int) -> list[float]:
    dataset = arrow_ops.dataset(
        folder, batch_size=64, shuffle=shuffle, shuffle_buffer="64MiB", seed=0
    )
    work = drain(untuned(dataset), _consume)  # The tuner's own prefetch grows with time.
    work()
    seconds = results.in_turn({"": work}, runs)[""].cpu_seconds
    return [peak_bytes() / 2**20, seconds]


def run(folder: Path, scale: float, runs: int) -> None:
    count = max(1, round(24 * scale))
    for times in (1, 10):
        arrow_ops.write_dataset(image_batches(count * times), folder / f"images-{times}")
        arrow_ops.write_dataset(
            _text_batches(count * times), folder / f"text-{times}", compression="zstd"
        )
    rows: list[list[Any]] = []
    for label, name, shuffle in (
        ("Images in order", "images", False),
        ("Images, shuffled", "images", True),
        ("Compressed text, shuffled", "text", True),
    ):
        small, large = (
            in_child(measure, str(folder / f"{name}-{times}"), shuffle, runs) for times in (1, 10)
        )
        rows.append([label, small[0], large[0], small[1], large[1]])
    header = ["Rows", "Peak MiB", "Peak MiB, 10×", "CPU s", "CPU s, 10×"]
    title = f"The bytes of {64 * count:,} images, and ten times as many, with a buffer of 64 MiB"
    results.report("arrow-growth", title, header, rows)
    results.target("growth of peak memory", max(row[2] / row[1] for row in rows), at_most=1.1)
    results.target("growth of time", max(row[4] / row[3] for row in rows), at_most=11)
