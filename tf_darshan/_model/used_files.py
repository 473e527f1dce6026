"""The files that a summary counts. A long job has too many to hold for all of its profiles."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa

from tf_darshan._model.columns import RunningTable, merged_by, numbers
from tf_darshan._model.file_table import file_table, is_used
from tf_darshan._record import Record

# Darshan's bins. Each edge is the greatest size in its bin, and the last bin has none.
SIZE_EDGES = (100, 1 << 10, 10 << 10, 100 << 10, 1 << 20, 4 << 20, 10 << 20, 100 << 20, 1 << 30)
MOVED = ("reads", "writes", "bytes_read", "bytes_written", "seconds")
_KEPT_BYTES = 128 << 20


class UsedFiles:
    """A row for each: path, mount, size and MOVED."""

    def __init__(self, files: pa.Table, read_record: Callable[[], Record] | None = None) -> None:
        self._table: pa.Table | None = files
        self._read_record = read_record
        self.count: int = files.num_rows
        sizes = numbers(files, "size")
        bins = np.searchsorted(SIZE_EDGES, sizes[sizes >= 0])
        self.size_counts: list[int] = np.bincount(bins, minlength=len(SIZE_EDGES) + 1).tolist()

    @classmethod
    def among(cls, files: pa.Table, read_record: Callable[[], Record]) -> UsedFiles:
        return cls(_used(files), read_record)

    @classmethod
    def merged(cls, parts: Sequence[UsedFiles]) -> UsedFiles:
        merge = functools.partial(merged_by, keys=["path", "mount"], greatest=["size"])
        return cls(RunningTable(merge, (part.table() for part in parts)).result())

    def table(self) -> pa.Table:
        if (table := self._table) is not None:
            return table
        assert self._read_record
        return _used(file_table(self._read_record()))

    def release(self) -> None:
        """Reading a profile again is slow, so rows stay while the process holds few of them."""
        if self._read_record and pa.total_allocated_bytes() > _KEPT_BYTES:
            self._table = None


def _used(files: pa.Table) -> pa.Table:
    return files.select(["path", "mount", "size", *MOVED]).filter(is_used(files))
