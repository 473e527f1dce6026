"""A table in this process's memory, whose batches are handed over with no copy."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tf_arrow_ops._library import binding
from tf_arrow_ops._library.binding import FileVersion
from tf_arrow_ops._sources.source import Source, blaming

_IN_MEMORY = FileVersion("the table in memory")


class TableSource(Source):
    is_private = True

    def __init__(self, table: pa.Table, version: FileVersion = _IN_MEMORY) -> None:
        with blaming(version.path):
            table.validate()
        self._batches = table.to_batches()
        self.version = version
        self.schema = table.schema
        self.rows = np.array([batch.num_rows for batch in self._batches], np.int64)

    def read(self, batch: int, names: Sequence[str]) -> pa.Table:
        return pa.Table.from_batches([self._batches[batch].select(names)])

    def sizes(self, names: Sequence[str]) -> NDArray[np.int64]:
        """Reading takes no memory, so by default the whole table is shuffled at once."""
        return np.zeros_like(self.rows)


def open_feather_v1(version: FileVersion) -> TableSource:
    """It has no batches to read one at a time."""
    from pyarrow import feather

    (data,) = binding.read_ranges(version, [(0, version.size)])
    table = feather.read_table(pa.BufferReader(data))
    table.validate(full=True)
    return TableSource(table, version)
