"""A table in this process's memory, whose batches are handed over with no copy."""

import uuid
import weakref

import pyarrow as pa

from tf_arrow_ops._format.portable import made_portable
from tf_arrow_ops._library import binding
from tf_arrow_ops._library.binding import FileVersion
from tf_arrow_ops._sources.filters import RowFilter
from tf_arrow_ops._sources.source import FilePlan, StoredBatch, hosted_plan

KIND = "table"

# A graph names a table, and the Dataset object keeps it alive, as with Dataset.from_generator.
_sources: "weakref.WeakValueDictionary[str, TableSource]" = weakref.WeakValueDictionary()


def _filterable(table: pa.Table) -> pa.Table:
    """pyarrow cannot pick rows from views, which Polars' strings are, or from runs."""
    import pyarrow.compute as pc  # Slow to import, and only a filter needs it.

    for i, field in enumerate(table.schema):
        if pa.types.is_run_end_encoded(field.type):
            table = table.set_column(i, field.name, pc.run_end_decode(table[i]))
    return made_portable(table, True)


class TableSource:
    def __init__(self, table: pa.Table, path: str = "the table in memory") -> None:
        self._table = table
        self.path = path
        self.schema = table.schema
        self.batches: list[pa.RecordBatch] = []

    def plan(self, columns: pa.Schema, row_filter: RowFilter | None) -> FilePlan:
        table = self._table.select(columns.names)
        if row_filter is not None:
            needed = self._table.select(row_filter.needs(self.schema))
            table = _filterable(table).filter(row_filter.mask(made_portable(needed, True)))
        table.validate()
        self.batches = table.to_batches()
        name = uuid.uuid4().hex
        _sources[name] = self
        # Reading takes no memory, so by default the whole table is one shuffle window.
        batches = [
            StoredBatch(batch.num_rows, 0, request={"number": i})
            for i, batch in enumerate(self.batches)
        ]
        return hosted_plan(
            FileVersion(self.path), table.schema, {"kind": KIND, "name": name}, batches
        )


def read_batch(name: str, number: int) -> pa.RecordBatch:
    source = _sources.get(name)
    if source is None:
        raise binding.tensorflow().errors.FailedPreconditionError(
            None,
            None,
            "it lives only as long as the Dataset that was made from it, and in that process; "
            "give other processes files, from write_dataset",
        )
    return source.batches[number]
