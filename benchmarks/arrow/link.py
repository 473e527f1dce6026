"""Shards on MinIO behind the reference link."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import tf_arrow_ops as arrow_ops
from benchmarks import results
from benchmarks.arrow.decoding import IMAGE, drain, read_every_byte
from benchmarks.processes import environment
from benchmarks.reference import reference_s3
from examples.studies.timing import untuned
from tools.link import REFERENCE

CAP = REFERENCE.total_rate
SHARDS = "s3://bench/shards"


def image_batches(count: int) -> Iterator[dict[str, Any]]:
    pixels = np.random.default_rng(0).integers(0, 256, (64, *IMAGE), np.uint8)
    for number in range(count):
        yield {"image": pixels, "label": np.full(64, number)}


def run(folder: Path, scale: float, runs: int) -> None:
    count = max(1, round(224 * scale))
    size = count * 64 * int(np.prod(IMAGE))

    def reader(**options: Any) -> Any:
        dataset = arrow_ops.dataset(SHARDS, batch_size=64, **options)
        return drain(untuned(dataset), lambda batch: read_every_byte(batch["image"]))

    def from_nothing() -> None:
        work = reader()
        work()

    with reference_s3("bench") as (minio, _):
        with environment(minio.environ()):
            arrow_ops.write_dataset(image_batches(count), SHARDS)
        contenders = {
            "An epoch": reader(),
            "An epoch, shuffled": reader(shuffle=True, seed=0),
            "Listing, indexing and an epoch": from_nothing,
        }
        timings = results.in_turn(contenders, runs)
    rows = [
        [
            name,
            size / each.seconds / 1e6,
            size / each.seconds / CAP,
            each.cpu_seconds / size * 2**30,
        ]
        for name, each in timings.items()
    ]
    header = ["Timed", "MB/s", "Share of the cap", "CPU s/GiB"]
    results.report(
        "arrow-link", f"{size / 1e6:,.0f} MB of images on the reference link", header, rows
    )
    results.target(
        "share of the link's cap", size / timings["An epoch"].seconds / CAP, at_least=0.85
    )
