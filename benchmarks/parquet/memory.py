"""Memory while shuffling text that compresses well, by `shuffle_buffer` and by the data's size."""

import shutil
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import feather

import tf_arrow_ops as arrow_ops
from benchmarks.processes import in_child, memory_growth
from benchmarks.results import report, target

_ROWS, _BATCH_ROWS, _ROW_BYTES = 1 << 16, 1 << 12, 2048  # 128 MiB in a file, 8 in a batch.
_FORMS: dict[str, dict[str, Any] | None] = {
    "Parquet, Zstd": {"use_dictionary": False},
    "Parquet, shared prefixes": {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"},
    "Arrow, Zstd": None,
}


def growth(files: list[str], buffer: str) -> float:
    warm = arrow_ops.dataset(files[0], batch_size=1, shuffle=True, shuffle_buffer=1)
    next(iter(warm))  # Loads the libraries.
    batches = arrow_ops.dataset(files, batch_size=256, shuffle=True, shuffle_buffer=buffer)
    return memory_growth(lambda: batches.reduce(0, lambda count, _: count + 1))


def run(folder: Path, scale: float) -> None:
    table = pa.table({"text": [f"{i:>{_ROW_BYTES}}" for i in range(_ROWS)]})
    count = max(round(4 * scale), 3)
    files = [str(folder / f"{i}") for i in range(10 * count)]
    lines: list[list[Any]] = []
    for form, options in _FORMS.items():
        if options is None:
            feather.write_feather(table, files[0], compression="zstd", chunksize=_BATCH_ROWS)
        else:
            pq.write_table(table, files[0], _BATCH_ROWS, compression="zstd", **options)
        for file in files[1:]:
            shutil.copy(files[0], file)
        settings = [(files[:count], "64MiB"), (files, "64MiB"), (files, "256MiB")]
        lines.append([form, *(in_child(growth, *setting) for setting in settings)])
    report(
        "parquet-memory",
        f"MiB that a shuffled epoch adds, on {count * 128} MiB of text that compresses 100 times",
        ["Stored as", "shuffle_buffer=64MiB", "Ten times the data", "That, with 256MiB"],
        lines,
    )
    for form, small, large, usual in lines:
        target(f"{form}: memory at ten times the data, as a ratio", large / small, at_most=1.25)
        target(f"{form}: MiB for a buffer of 256", usual, at_most=512)
