"""Shuffled rows of 2,048 tokens from the page cache, as a language model reads them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

import tf_arrow_ops as arrow_ops
from benchmarks import results
from benchmarks.arrow.decoding import SHUFFLED, drain, report_speeds

MEMMAP = "a NumPy memmap"
FED = "that memmap through from_generator"
BATCH = 256
TOKENS = 2048


def run(folder: Path, scale: float, runs: int) -> None:
    rows = BATCH * max(1, round(512 * scale))
    random = np.random.default_rng(0)
    tokens = random.integers(0, 50_000, (rows, TOKENS), np.int32)
    arrow_ops.write_dataset({"tokens": tokens}, folder / "shards")
    tokens.tofile(folder / "raw")
    mapped = np.memmap(folder / "raw", np.int32, "r", shape=tokens.shape)

    def batches() -> Iterator[dict[str, Any]]:
        for batch in random.permutation(rows).reshape(-1, BATCH):
            yield {"tokens": np.asarray(mapped[batch])}

    def consume(batch: Any) -> Any:
        return tf.cast(tf.reduce_sum(batch["tokens"][:, 0]), tf.int64)

    dataset = arrow_ops.dataset(folder / "shards", batch_size=BATCH, shuffle=True, seed=0)
    fed = tf.data.Dataset.from_generator(batches, output_signature=dataset.element_spec)
    contenders = {
        SHUFFLED: drain(dataset, consume),
        MEMMAP: lambda: sum(int(batch["tokens"][:, 0].sum()) for batch in batches()),
        FED: drain(fed, consume),
    }
    if len({work() for work in contenders.values()}) > 1:
        raise AssertionError("they read different data")
    timings = results.in_turn(contenders, runs)
    title = f"{rows:,} shuffled rows of {TOKENS:,} tokens, batches of {BATCH}, each a new array"
    speeds = report_speeds("sequences", title, timings, dict.fromkeys(timings, rows), MEMMAP)
    results.target(f"times {MEMMAP}", speeds[SHUFFLED] / speeds[MEMMAP], at_least=0.7)
