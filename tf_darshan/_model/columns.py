"""Reads the record's tables as NumPy arrays. An absent column is all zeros, or empty text."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

JOB_LAYERS = ("posix", "stdio", "s3", "mapped")  # Calls that the job's own threads wait in.


def numbers(table: pa.Table, name: str) -> NDArray[Any]:
    """A view where it can be. The columns of `events` may be narrower than 64 bits."""
    if name not in table.column_names:
        return np.zeros(table.num_rows, np.int64)
    return table[name].to_numpy()


def total(table: pa.Table, name: str) -> int:
    return int(numbers(table, name).sum())


def texts(table: pa.Table, name: str) -> pa.Array:
    if name not in table.column_names:
        return pa.array([""] * table.num_rows, pa.string())
    return table[name].combine_chunks()


def as_mask(booleans: pa.Array) -> Mask:
    return np.asarray(booleans, dtype=np.bool_)


def is_in(table: pa.Table, name: str, wanted: Sequence[str]) -> Mask:
    return as_mask(pc.is_in(texts(table, name), pa.array(wanted, pa.string())))


def select(table: pa.Table, layers: Sequence[str], categories: Sequence[str] = ()) -> Mask:
    """The rows of `calls` or `activity` in these layers and, if given, these categories."""
    mask = is_in(table, "layer", layers)
    return mask & is_in(table, "category", categories) if categories else mask


def sum_by(table: pa.Table, keys: Sequence[str], *, order: str) -> pa.Table:
    """Adds up the rows that share `keys`; the greatest `order` comes first."""
    merged = merged_by(table, keys, greatest=())
    return merged.sort_by([(order, "descending"), *((key, "ascending") for key in keys)])


class RunningTable:
    """Merges tables as they come. Memory follows the result, and time the rows that were added."""

    def __init__(
        self, merge: Callable[[pa.Table], pa.Table], tables: Iterable[pa.Table] = ()
    ) -> None:
        self._merge = merge
        self._tables: list[pa.Table] = []
        self._unmerged_rows = 0
        for table in tables:
            self.add(table)

    def __bool__(self) -> bool:
        return bool(self._tables)

    def add(self, table: pa.Table) -> None:
        self._tables.append(table)
        self._unmerged_rows += table.num_rows
        if self._unmerged_rows > 2 * self._tables[0].num_rows:
            self.result()

    def result(self) -> pa.Table:
        """One table alone is taken as merged already."""
        if len(self._tables) > 1:
            self._tables = [self._merge(pa.concat_tables(self._tables))]
        self._unmerged_rows = 0
        return self._tables[0]


def merged_by(table: pa.Table, keys: Sequence[str], *, greatest: Sequence[str]) -> pa.Table:
    """A row for each of the `keys`, in order of appearance. Columns not in `greatest` are added."""
    how = {n: "max" if n in greatest else "sum" for n in table.column_names if n not in keys}
    grouped = table.group_by(list(keys), use_threads=False).aggregate(list(how.items()))
    return pa.table({n: grouped[f"{n}_{how[n]}" if n in how else n] for n in table.column_names})
