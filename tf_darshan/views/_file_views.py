"""The table of files, a page or a CSV of it, and each file's offsets over time."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from tf_darshan._model.columns import RunningTable, merged_by, numbers
from tf_darshan._model.timeline import Timeline
from tf_darshan.views._captures import Json
from tf_darshan.views._selection import Selection

COLUMNS = ("path", "size", "opens", "reads", "bytes_read", "writes", "bytes_written", "seconds")
MOST_ACCESSES = 1000  # Of one file; more would only blacken the chart.

_LABELS = ("kind", "mount", "filesystem", "layer")
_SPREADSHEET_FORMULA = r"^([=+\-@\t\r])"


def file_table(selection: Selection) -> pa.Table:
    """A row for each path, added up over the ranks. An unknown size is null."""
    merge = functools.partial(merged_by, keys=["path"], greatest=[*_LABELS, "size"])
    table = RunningTable(merge, (profile.files for profile in selection.one_at_a_time())).result()
    known = pc.and_(pc.greater_equal(table["size"], 0), pc.not_equal(table["kind"], "directory"))
    size = pc.if_else(known, table["size"], None)
    return table.set_column(table.column_names.index("size"), "size", size)


def page_view(
    files: pa.Table, *, search: str, sort: str, descending: bool, offset: int, limit: int
) -> Json:
    files = files.select(COLUMNS)
    if search:
        files = files.filter(pc.match_substring(files["path"], search, ignore_case=True))
    # The sort is stable, so pages neither repeat nor skip rows that tie.
    order = pc.sort_indices(files, [(sort, "descending" if descending else "ascending")])
    rows = files.take(order[offset : offset + limit]).to_pylist()
    return {"rows": rows, "matches": files.num_rows, "omitted": 0}


def csv_of(files: pa.Table) -> bytes:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    columns = {
        name: pc.replace_substring_regex(column, _SPREADSHEET_FORMULA, r"'\1")
        if pa.types.is_string(column.type)
        else column
        for name, column in zip(files.column_names, files.columns, strict=True)
    }
    sink = pa.BufferOutputStream()
    pyarrow.csv.write_csv(pa.table(columns).sort_by([("seconds", "descending")]), sink)
    return sink.getvalue().to_pybytes()


def accesses_views(
    selection: Selection, paths: Sequence[str], most: int = MOST_ACCESSES
) -> list[Json]:
    """The reads and writes of each of `paths`, from one pass over the events."""
    wanted = pa.array(paths, pa.string())
    found = []
    counted = np.zeros(len(paths) + 1, np.int64)  # The last is for all other files.
    for profile in selection.one_at_a_time():
        places = pc.index_in(profile.files["path"], wanted).fill_null(-1).to_numpy()
        np.add.at(
            counted, places, numbers(profile.files, "reads") + numbers(profile.files, "writes")
        )
        timeline = Timeline(profile.record)
        transfers = timeline.select(categories=["read", "write"]) & (timeline.offsets >= 0)
        rows = np.flatnonzero(timeline.of_files(places >= 0) & transfers)
        starts, ends = (times + selection.delay(profile) for times in timeline.spans(rows))
        first = timeline.offsets[rows].astype(np.float64)
        is_write = timeline.select(categories=["write"])[rows]
        columns = [places[timeline.files[rows]], is_write, starts, ends, first]
        found.append(np.column_stack([*columns, first + timeline.lengths[rows]]))
    calls = np.concatenate(found, dtype=np.float64)
    calls = calls[np.lexsort((calls[:, 2], calls[:, 0]))]
    bounds = np.searchsorted(calls[:, 0], np.arange(len(paths) + 1))
    return [
        {"counted": int(counted[i]), **_sample(calls[bounds[i] : bounds[i + 1], 1:], most)}
        for i in range(len(paths))
    ]


def _sample(calls: NDArray[np.float64], most: int) -> Json:
    """Each row is a call: whether it wrote, its start and end, and the bounds of its bytes."""
    kept = calls[np.linspace(0, len(calls) - 1, min(len(calls), most)).round().astype(int)]
    wrote, accesses = kept[:, 0] > 0, kept[:, 1:].round(9)
    return {
        "calls": len(calls),
        "reads": accesses[~wrote].tolist(),
        "writes": accesses[wrote].tolist(),
    }
