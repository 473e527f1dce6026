"""Peak memory and time for some data and for ten times as much, each in a new process."""

from pathlib import Path
from typing import Any

import tf_arrow_ops as arrow_ops
from benchmarks import results
from benchmarks.arrow.decoding import drain, read_every_byte
from benchmarks.arrow.link import image_batches
from benchmarks.processes import in_child, peak_bytes


def measure(folder: str, shuffle: bool, runs: int) -> list[float]:
    dataset = arrow_ops.dataset(
        folder, batch_size=64, shuffle=shuffle, shuffle_buffer="64MiB", seed=0
    )
    work = drain(dataset, lambda batch: read_every_byte(batch["image"]))
    work()
    seconds = results.in_turn({"": work}, runs)[""].cpu_seconds
    return [peak_bytes() / 2**20, seconds]


def run(folder: Path, scale: float, runs: int) -> None:
    count = max(1, round(24 * scale))
    for times in (1, 10):
        arrow_ops.write_dataset(image_batches(count * times), folder / str(times))
    rows: list[list[Any]] = []
    for order in ("In order", "Shuffled"):
        small, large = (
            in_child(measure, str(folder / name), order == "Shuffled", runs) for name in ("1", "10")
        )
        rows.append([order, small[0], large[0], small[1], large[1]])
    header = ["Rows", "Peak MiB", "Peak MiB, 10×", "CPU s", "CPU s, 10×"]
    results.report("arrow-growth", f"{64 * count:,} images, and ten times as many", header, rows)
    results.target("growth of peak memory", max(row[2] / row[1] for row in rows), at_most=1.1)
    results.target("growth of time", max(row[4] / row[3] for row in rows), at_most=11)
