"""The records of Darshan's POSIX and STDIO modules: one for each file, of counters and times."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tf_darshan._model.columns import Ints, numbers, total
from tf_darshan._model.timeline import Timeline
from tf_darshan._record import Record

Ids = NDArray[np.uint64]
Rows = NDArray[np.intp]

_ROWS = 8192  # Records built at once.
_NOT_MONITORED = -1  # Darshan's mark for a counter that it could not keep.
_MEMORY_ALIGNMENT = 8  # The recorder's, and Darshan's default.
_USUAL_BLOCK_BYTES = 4096  # Darshan's choice too, where the filesystem does not say.
_TIMERS = ("read", "write", "meta")

# Darshan's counters in its order, by our column names. One that we do not keep is "-", and 0.
_POSIX_COUNTERS = f"""
    opens filenos dups reads writes seeks stats mmaps fsyncs fdatasyncs
    rename_sources rename_targets - -
    bytes_read bytes_written max_byte_read max_byte_written
    consecutive_reads consecutive_writes sequential_reads sequential_writes rw_switches
    mem_not_aligned mem_alignment file_not_aligned file_alignment max_read_size max_write_size
    {" ".join(f"{way}_sizes_{i}" for way in ("read", "write") for i in range(10))}
    - - - - - - - -
    {" ".join(f"access_{what}_{i}" for what in ("size", "count") for i in range(4))}
    - - - -
"""
_POSIX_TIMES = """
    first_open first_read first_write first_close last_open last_read last_write last_close
    read write meta max_read max_write - - - -
"""
_STDIO_COUNTERS = """
    opens fdopens reads writes seeks flushes bytes_written bytes_read
    max_byte_read max_byte_written - - - -
"""
_STDIO_TIMES = """
    meta write read
    first_open first_close first_write first_read last_open last_close last_write last_read - - - -
"""


def concurrency(record: Record, timeline: Timeline, layer: str) -> float:
    """How many of the layer's calls were in progress at once, on average, while any was."""
    thread_ns = sum(total(getattr(record, layer), f"{timer}_ns") for timer in _TIMERS)
    if timeline.complete:
        calls = timeline.select([layer]) & (timeline.files >= 0)
        starts, ends = timeline.spans(calls)
        busy = timeline.busy(calls).seconds
        return max(1.0, float((ends - starts).sum()) / busy) if busy else 1.0
    return max(1.0, thread_ns / record.busy_ns) if record.busy_ns else 1.0


def posix_records(record: Record, timeline: Timeline, transfers: Rows, ids: Ids) -> Iterator[bytes]:
    """`transfers` are the events that read or wrote a file."""
    posix = record.posix
    files = numbers(posix, "file")
    blocks = numbers(record.files, "block_size")
    blocks = np.where(blocks > 0, blocks, _USUAL_BLOCK_BYTES)
    by_file = {"file_alignment": blocks}
    if timeline.complete:
        by_file |= _common_sizes(timeline, transfers, len(ids))
    if "max_read_size" not in posix.column_names:
        by_file |= _recounted(timeline, transfers, blocks)
    columns = {name: values[files] for name, values in by_file.items()}
    columns["mem_alignment"] = np.full(len(files), _MEMORY_ALIGNMENT)
    columns["rename_sources"] = numbers(posix, "renames") - numbers(posix, "rename_targets")
    for name, values in columns.items():
        posix = posix.append_column(name, pa.array(values))
    overlap = concurrency(record, timeline, "posix")
    return _records(posix, ids, _POSIX_COUNTERS, _POSIX_TIMES, overlap)


def stdio_records(record: Record, timeline: Timeline, ids: Ids) -> Iterator[bytes]:
    overlap = concurrency(record, timeline, "stdio")
    return _records(record.stdio, ids, _STDIO_COUNTERS, _STDIO_TIMES, overlap)


def _records(
    table: pa.Table, ids: Ids, counters: str, times: str, overlap: float
) -> Iterator[bytes]:
    """Darshan's tools add up a process's timers and divide its bytes by the sum, as if it made one
    call at a time. So the timers are divided by `overlap`, and add up to wall-clock time.
    """
    units = {name: 1e9 * (overlap if name in _TIMERS else 1) for name in times.split()}
    for start in range(0, table.num_rows, _ROWS):
        part = table.slice(start, _ROWS)
        columns = [
            ids[numbers(part, "file")].view(np.int64),
            np.zeros(part.num_rows, np.int64),  # The rank.
            *(numbers(part, name) for name in counters.split()),
            *((numbers(part, f"{name}_ns") / units[name]).view(np.int64) for name in times.split()),
        ]
        yield np.stack(columns, axis=1).astype("<i8", copy=False).tobytes()


def _common_sizes(timeline: Timeline, transfers: Rows, file_count: int) -> dict[str, Ints]:
    """Each file's four commonest transfer sizes."""
    rows = transfers[timeline.lengths[transfers] > 0]
    sizes_by_file = pa.table({"file": timeline.files[rows], "size": timeline.lengths[rows]})
    counted = sizes_by_file.group_by(["file", "size"]).aggregate([([], "count_all")])
    files, sizes, counts = (numbers(counted, name) for name in ("file", "size", "count_all"))
    order = np.lexsort((sizes, -counts, files))
    place = np.arange(len(order)) - np.searchsorted(files[order], files[order])
    columns = {}
    for index in range(4):
        chosen = order[place == index]
        for what, values in (("size", sizes), ("count", counts)):
            column = columns[f"access_{what}_{index}"] = np.zeros(file_count, np.int64)
            column[files[chosen]] = values[chosen]
    return columns


def _recounted(timeline: Timeline, transfers: Rows, blocks: Ints) -> dict[str, Ints]:
    """The counters that a record from 0.1.0 lacks, as far as its events tell them."""
    names = ("mem_not_aligned", "file_not_aligned", "max_read_size", "max_write_size")
    columns = {name: np.full(len(blocks), _NOT_MONITORED) for name in names}
    if not timeline.complete:
        return columns
    files, offsets = timeline.files[transfers], timeline.offsets[transfers]
    off_block = (offsets > 0) & (offsets % blocks[files] != 0)
    columns["file_not_aligned"] = np.bincount(files[off_block], minlength=len(blocks))
    for way in ("read", "write"):
        rows = transfers[timeline.select(categories=[way])[transfers]]
        starts, ends = timeline.spans(rows)
        rows = rows[np.argsort(starts - ends, kind="stable")]
        used, slowest = np.unique(timeline.files[rows], return_index=True)
        column = columns[f"max_{way}_size"] = np.zeros(len(blocks), np.int64)
        column[used] = timeline.lengths[rows[slowest]]
    return columns
