"""Totals and distributions. They come from counters, so dropped events do not change them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tf_darshan._model.columns import JOB_LAYERS, Ints, numbers, select, sum_by, texts, total
from tf_darshan._model.file_table import is_used, layer_tables, read_pattern, real_opens
from tf_darshan._model.used_files import MOVED, UsedFiles
from tf_darshan._record import Record

SIZE_LABELS = (
    "0-100 B",
    "100 B-1 KiB",
    "1-10 KiB",
    "10-100 KiB",
    "100 KiB-1 MiB",
    "1-4 MiB",
    "4-10 MiB",
    "10-100 MiB",
    "100 MiB-1 GiB",
    "over 1 GiB",
)
LATENCY_BINS = 64  # Bin i holds durations from 2**i up to 2**(i + 1) nanoseconds.

_DATA = "reads writes bytes_read bytes_written zero_reads sequential_reads consecutive_reads"
_COUNTERS = {
    "posix": f"opens {_DATA} closes seeks stats listings fsyncs fdatasyncs mmaps bytes_mapped "
    "renames unlinks sequential_writes consecutive_writes",
    "stdio": f"opens {_DATA} closes seeks flushes",
    "s3": f"requests retries bytes_fetched bytes_uploaded bytes_wasted {_DATA} stats stalls "
    "cache_hits cache_bytes",
    "mapped": "decodes bytes_decoded reads bytes_read",
}
_TIMES = {
    "posix": ("read", "write", "meta"),
    "stdio": ("read", "write", "meta"),
    "s3": ("read", "write", "meta", "request", "stall"),
    "mapped": ("read", "decode"),
}


@dataclass(frozen=True)
class Summary:
    """The figures of one profile, or of several added up.

        tf_darshan.load("logs")[-1].summary.posix["opens"]

    `posix`, `stdio`, `s3` and `arrow` hold each layer's totals under the names of its columns.
    The other byte counts and distributions cover all layers, and count no byte twice.
    """

    seconds: float  # Wall-clock time; captures that overlap count once.
    process_seconds: float  # Each process's capture time, added up.
    busy_seconds: float  # When at least one thread of a process was in an I/O call.
    read_seconds: float  # These three are thread time: eight threads blocked for 1 s give 8 s.
    write_seconds: float
    meta_seconds: float
    files: int  # Distinct files that were opened, read, written or mapped.
    bytes_read: int
    bytes_written: int
    posix: dict[str, Any]
    stdio: dict[str, Any]
    s3: dict[str, Any]
    arrow: dict[str, Any]
    read_sizes: list[int]  # In the bins of SIZE_LABELS.
    write_sizes: list[int]
    file_sizes: list[int]
    read_pattern: dict[str, int]  # first, consecutive, forward, backward, empty
    latencies: dict[str, list[int]]  # read, write, meta, s3_request; in LATENCY_BINS.
    calls: pa.Table = field(repr=False)  # name, layer, category, count, bytes, failures, seconds
    mounts: pa.Table = field(repr=False)

    @property
    def thread_seconds(self) -> float:
        return self.read_seconds + self.write_seconds + self.meta_seconds

    @property
    def read_bandwidth(self) -> float:
        """Bytes a second of wall-clock time."""
        return self.bytes_read / self.seconds if self.seconds else 0.0

    @property
    def write_bandwidth(self) -> float:
        return self.bytes_written / self.seconds if self.seconds else 0.0


def summary_of(record: Record, files: pa.Table, used: UsedFiles) -> Summary:
    layers = {name: _layer_totals(name, table) for name, table in layer_tables(record).items()}
    calls = record.calls
    call_seconds = (numbers(calls, "time_ns") + numbers(calls, "failure_ns")) / 1e9

    def thread_seconds(*categories: str) -> float:
        # `calls` also has the calls that failed or name no file. `files` stays exact when the
        # record is narrowed to a folder and events were dropped.
        by_call = call_seconds[select(calls, JOB_LAYERS, categories)].sum()
        return float(max(by_call, sum(numbers(files, f"{c}_seconds").sum() for c in categories)))

    def latencies(chosen_layers: Sequence[str], categories: Sequence[str] = ()) -> list[int]:
        table = record.latencies
        rows = select(calls, chosen_layers, categories)[numbers(table, "call")]
        counts = np.bincount(
            numbers(table, "bin")[rows], numbers(table, "count")[rows], LATENCY_BINS
        )
        return counts.astype(np.int64).tolist()

    mounts = files.select(["mount", "filesystem", *MOVED])
    mounts = mounts.add_column(2, "files", pa.array(is_used(files).astype(np.int64)))
    pattern = read_pattern(files, real_opens(record, files))
    call_table = pa.table(
        {name: texts(calls, name) for name in ("name", "layer", "category")}
        | {name: numbers(calls, name) for name in ("count", "bytes", "failures")}
        | {"seconds": call_seconds}
    )
    seconds = record.duration_ns / 1e9
    return Summary(
        seconds=seconds,
        process_seconds=seconds,
        busy_seconds=record.busy_ns / 1e9,
        read_seconds=thread_seconds("read"),
        write_seconds=thread_seconds("write"),
        # Darshan counts a sync as time spent writing, though it moves no bytes.
        meta_seconds=max(0.0, thread_seconds("write", "meta") - thread_seconds("write")),
        bytes_read=total(files, "bytes_read"),
        bytes_written=total(files, "bytes_written"),
        posix=layers["posix"],
        stdio=layers["stdio"],
        s3=layers["s3"],
        arrow=layers["mapped"],
        read_sizes=_add([layer["read_sizes"] for layer in layers.values()]),
        write_sizes=_add([layer["write_sizes"] for layer in layers.values()]),
        read_pattern={kind: int(reads.sum()) for kind, reads in pattern.items()},
        latencies={name: latencies(JOB_LAYERS, [name]) for name in ("read", "write", "meta")}
        | {"s3_request": latencies(["s3_request"])},
        calls=_by_call(call_table.filter(numbers(calls, "count") + numbers(calls, "failures") > 0)),
        mounts=_by_mount(mounts),
        files=used.count,
        file_sizes=list(used.size_counts),
    )


def merge_summaries(parts: Sequence[Summary], used: UsedFiles, seconds: float) -> Summary:
    """Adds up ranks, captures or both, which together used these files in this long."""

    def added(name: str) -> Any:
        return _add([getattr(part, name) for part in parts])

    mounts = _by_mount(pa.concat_tables([part.mounts for part in parts]))
    counts = Counter(
        {row["values"]: row["counts"] for row in pc.value_counts(used.table()["mount"]).to_pylist()}
    )
    distinct = pa.array([counts[mount] for mount in mounts["mount"].to_pylist()], pa.int64())
    special = {
        "seconds": seconds,
        "calls": _by_call(pa.concat_tables([part.calls for part in parts])),
        "mounts": mounts.set_column(mounts.column_names.index("files"), "files", distinct),
        "files": used.count,
        "file_sizes": used.size_counts,
    }
    return Summary(
        **{name: special[name] if name in special else added(name) for name in vars(parts[0])}
    )


def size_bins(table: pa.Table, direction: str) -> Ints:
    """A row for each of the table's, and a column for each bin of "read" or "write" sizes."""
    return np.stack([numbers(table, f"{direction}_sizes_{i}") for i in range(10)], axis=1)


def _layer_totals(layer: str, table: pa.Table) -> dict[str, Any]:
    return {
        **{name: total(table, name) for name in _COUNTERS[layer].split()},
        **{f"{name}_seconds": total(table, f"{name}_ns") / 1e9 for name in _TIMES[layer]},
        **{f"{way}_sizes": size_bins(table, way).sum(axis=0).tolist() for way in ("read", "write")},
    }


def _by_call(table: pa.Table) -> pa.Table:
    return sum_by(table, ["name", "layer", "category"], order="seconds")


def _by_mount(table: pa.Table) -> pa.Table:
    return sum_by(table, ["mount", "filesystem"], order="seconds")


def _add(values: Sequence[Any]) -> Any:
    """Adds numbers, or lists or dicts of them, item by item."""
    if isinstance(values[0], Mapping):
        return {key: _add([value[key] for value in values]) for key in values[0]}
    if isinstance(values[0], list):
        return [sum(items) for items in zip(*values, strict=True)]
    return sum(values)
