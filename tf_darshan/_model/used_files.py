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

    def __init__(self, files: pa.Table) -> None:
        self._rows: pa.Table | Callable[[], Record] = files
        self.count: int = files.num_rows
        sizes = numbers(files, "size")
        bins = np.searchsorted(SIZE_EDGES, sizes[sizes >= 0])
        self.size_counts: list[int] = np.bincount(bins, minlength=len(SIZE_EDGES) + 1).tolist()

    @classmethod
    def among(cls, files: pa.Table) -> UsedFiles:
        return cls(_used(files))

    @classmethod
    def merged(cls, parts: Sequence[UsedFiles]) -> UsedFiles:
        merge = functools.partial(merged_by, keys=["path", "mount"], greatest=["size"])
        return cls(RunningTable(merge, (part.table() for part in parts)).result())

    def table(self) -> pa.Table:
        rows = self._rows
        return _used(file_table(rows())) if callable(rows) else rows

    def release(self, read_record: Callable[[], Record]) -> None:
        """Reading a profile again is slow, so rows stay while the process holds few of them."""
        if pa.total_allocated_bytes() > _KEPT_BYTES:
            self._rows = read_record


def _used(files: pa.Table) -> pa.Table:
    return files.select(["path", "mount", "size", *MOVED]).filter(is_used(files))
