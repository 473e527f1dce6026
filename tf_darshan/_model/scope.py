"""Narrows a record to the files below one path."""

from __future__ import annotations

import dataclasses
import os
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import tf_ingest_storage as storage
from tf_darshan._model.columns import Mask, as_mask, numbers, texts
from tf_darshan._model.file_table import file_table
from tf_darshan._model.timeline import Timeline
from tf_darshan._record import Record
from tf_ingest import _paths


def as_recorded(path: str) -> str:
    """A record escapes the bytes of a name that are not UTF-8."""
    return os.fsencode(path).decode(errors="backslashreplace")


def as_on_disk(path: str) -> str:
    """Undoes `as_recorded`, unless a file really has the backslashes."""
    if "\\x" not in path or _paths.scheme_of(path) or os.path.lexists(path):
        return path
    return os.fsdecode(
        re.sub(rb"\\x([89a-f][0-9a-f])", lambda m: bytes([int(m[1], 16)]), path.encode())
    )


def is_under(paths: pa.Array, folder: str) -> Mask:
    """Whether each path is `folder` or lies below it, under either of its spellings."""
    folder = storage.normalize(folder)
    spellings = _paths.spellings(folder)
    if not _paths.scheme_of(folder):
        spellings.add(os.path.realpath(folder))
    found = np.zeros(len(paths), np.bool_)
    for spelling in map(as_recorded, spellings):
        found |= as_mask(pc.equal(paths, spelling))
        found |= as_mask(pc.starts_with(paths, spelling.rstrip("/") + "/"))
    return found


def record_under(record: Record, folder: str) -> Record:
    """Counters stay exact. What is not kept by file is rebuilt from the events that remain."""
    kept = is_under(texts(record.files, "path"), folder)
    new_rows = np.cumsum(kept) - 1

    def narrowed(table: pa.Table) -> pa.Table:
        if "file" not in table.column_names:
            return table
        table = table.filter(np.append(kept, False)[numbers(table, "file")])
        rows = pa.array(new_rows[numbers(table, "file")])
        return table.set_column(table.column_names.index("file"), "file", rows)

    record = dataclasses.replace(
        record,
        files=record.files.filter(kept),
        posix=narrowed(record.posix),
        stdio=narrowed(record.stdio),
        s3=narrowed(record.s3),
        arrow=narrowed(record.arrow),
        events=narrowed(record.events),
        activity=record.activity.slice(0, 0),
    )
    timeline = Timeline(record)
    durations = numbers(record.events, "duration_ns")
    count = record.calls.num_rows
    calls = {name: texts(record.calls, name) for name in ("name", "layer", "category")} | {
        "count": np.bincount(timeline.calls, minlength=count),
        "bytes": np.bincount(timeline.calls, timeline.lengths, count).astype(np.int64),
        "time_ns": np.bincount(timeline.calls, durations, count).astype(np.int64),
    }
    bins = np.frexp(np.maximum(durations, 1).astype(np.float64))[1] - 1
    cells, counts = np.unique(timeline.calls.astype(np.int64) * 64 + bins, return_counts=True)
    if timeline.complete:
        busy_ns = min(record.duration_ns, round(timeline.busy(timeline.select()).seconds * 1e9))
    else:
        busy_ns = min(record.busy_ns, round(numbers(file_table(record), "seconds").sum() * 1e9))
    return dataclasses.replace(
        record,
        calls=pa.table(calls),
        latencies=pa.table({"call": cells // 64, "bin": cells % 64, "count": counts}),
        busy_ns=busy_ns,
    )
