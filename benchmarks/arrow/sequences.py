"""Shuffled rows of 2,048 tokens from the page cache, as a language model reads them."""

from pathlib import Path

import numpy as np
import tensorflow as tf

import tf_arrow_ops as arrow_ops
from benchmarks import results
from benchmarks.arrow.decoding import SHUFFLED, drain, report_speeds

MEMMAP = "a NumPy memmap"
BATCH = 256
TOKENS = 2048


def run(folder: Path, scale: float, runs: int) -> None:
    rows = BATCH * max(1, round(512 * scale))
    random = np.random.default_rng(0)
    tokens = random.integers(0, 50_000, (rows, TOKENS), np.int32)
    arrow_ops.write_dataset({"tokens": tokens}, folder / "shards")
    tokens.tofile(folder / "raw")
    mapped = np.memmap(folder / "raw", np.int32, "r", shape=tokens.shape)

    def from_memmap() -> int:
        batches = random.permutation(rows).reshape(-1, BATCH)
        return sum(int(mapped[batch][:, 0].sum()) for batch in batches)

    dataset = arrow_ops.dataset(folder / "shards", batch_size=BATCH, shuffle=True, seed=0)
    ours = drain(dataset, lambda batch: tf.cast(tf.reduce_sum(batch["tokens"][:, 0]), tf.int64))
    if ours() != from_memmap():
        raise AssertionError("the two read different data")
    timings = results.in_turn({SHUFFLED: ours, MEMMAP: from_memmap}, runs)
    title = f"{rows:,} shuffled rows of {TOKENS:,} tokens, batches of {BATCH}, each a new array"
    speeds = report_speeds("sequences", title, timings, dict.fromkeys(timings, rows), MEMMAP)
    results.target(f"times {MEMMAP}", speeds[SHUFFLED] / speeds[MEMMAP], at_least=0.7)
