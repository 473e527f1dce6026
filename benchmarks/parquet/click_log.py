"""A click log from the page cache: a label, 13 floats, and 26 ids of 10 to 10 million values."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import tensorflow as tf

import tf_arrow_ops as arrow_ops
from benchmarks.results import in_turn, report, target

_BATCH = 4096
_FILE_ROWS = 1 << 20
# As DuckDB and Polars cut row groups; as pyarrow does; and with the page CRCs that Spark writes.
_LAYOUTS = {"128K": (1 << 17, False), "1M": (1 << 20, False), "128K, CRCs": (1 << 17, True)}
_TARGETS = {"integers": 1.0, "strings": 0.6}


def table(ids: str, rows: int) -> pa.Table:
    draw = np.random.default_rng(0)
    columns = {"label": draw.integers(0, 2, rows, np.int32)}
    columns |= {f"x{i}": draw.random(rows, np.float32) for i in range(13)}
    for i, distinct in enumerate(np.geomspace(10, 10**7, 26)):
        values = pa.array(draw.integers(0, int(distinct), rows) + 10**7)
        columns[f"id{i}"] = values.cast(pa.string()) if ids == "strings" else values
    return pa.table(columns)


def _polars(files: Sequence[Path], shuffle: bool) -> int:
    """It makes no tensors. A file of a million rows is about what `dataset` mixes at once."""
    rows = 0
    for file in files:
        frame = pl.read_parquet(file)
        if shuffle:
            frame = frame.rechunk().sample(fraction=1, shuffle=True)
        rows += sum(len(batch) for batch in frame.iter_slices(_BATCH))
    return rows


def _counted(batches: Any) -> Callable[[], int]:
    count = tf.function(lambda: batches.reduce(0, lambda n, batch: n + tf.size(batch["label"])))
    traced = count.get_concrete_function()
    return lambda: int(traced())


def run(ids: str, folder: Path, scale: float, runs: int) -> None:
    data, count = table(ids, _FILE_ROWS), max(round(4 * scale), 1)
    rows, lines, ratios = count * _FILE_ROWS, [], {}
    files = [folder / f"{i}.parquet" for i in range(count)]
    # What tf.data takes to hand over tensors that are made already. No decoder can spare it.
    made = arrow_ops.dataset(data, batch_size=_BATCH).take(16).cache()
    in_memory = _counted(made.repeat(rows // _BATCH // 16).prefetch(2))
    for layout, (group_rows, crcs) in _LAYOUTS.items():
        pq.write_table(data, files[0], row_group_size=group_rows, write_page_checksum=crcs)
        for file in files[1:]:
            file.write_bytes(files[0].read_bytes())
        for order, shuffle in {"in order": False, "shuffled": True}.items():
            contenders: dict[str, Callable[[], int]] = {
                "ours": _counted(arrow_ops.dataset(folder, batch_size=_BATCH, shuffle=shuffle)),
                "Polars": functools.partial(_polars, files, shuffle),
                "in memory": in_memory,
            }
            assert [work() for work in contenders.values()] == [rows] * 3
            ours, peer, step = in_turn(contenders, runs).values()
            ratios[layout, order] = peer.cpu_seconds / ours.cpu_seconds
            seconds = ours.cpu_seconds, peer.cpu_seconds, ours.seconds, peer.seconds
            rates = [rows / 1e6 / each for each in seconds]
            bound = peer.cpu_seconds / (peer.cpu_seconds + step.cpu_seconds)
            lines.append([layout, order, *rates, ratios[layout, order], bound])
    report(
        f"parquet-{ids}",
        f"A Parquet click log whose ids are {ids}, in millions of rows. Polars checks no CRCs.",
        [
            *("Row groups", "Order", "Ours/CPU s", "Polars/CPU s", "Ours/s", "Polars/s"),
            *("Ratio, CPU", "That of Polars plus tf.data's step"),
        ],
        lines,
    )
    for (layout, order), ratio in ratios.items():
        if not _LAYOUTS[layout][1]:
            target(f"{ids}, {layout}, {order}, times Polars", ratio, at_least=_TARGETS[ids])
