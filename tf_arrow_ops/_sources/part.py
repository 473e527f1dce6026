"""One file or table of a dataset, with what its folders and the user's arguments add to it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tf_arrow_ops._format.casting import conformed, expanded_schema
from tf_arrow_ops._sources.damage import OnDamage, is_damage
from tf_arrow_ops._sources.filters import RowFilter
from tf_arrow_ops._sources.partitions import Partition
from tf_arrow_ops._sources.source import Source, blaming


@dataclass(frozen=True)
class Part:
    source: Source
    schema: pa.Schema  # With the partition's columns, and with `types` applied.
    partition: Partition  # Without the columns that the source has itself.
    types: Mapping[str, pa.DataType]  # As the user gave them.
    batches: Sequence[int] | None = None  # The stored batches that count, if not all do.
    row_filter: RowFilter | None = None
    on_damage: OnDamage | None = None  # Takes the batches that the filter cannot read.

    def counted_batches(self) -> list[int]:
        """Those that hold rows."""
        rows = self.source.rows
        return [i for i in (range(len(rows)) if self.batches is None else self.batches) if rows[i]]

    def own_names(self, names: Sequence[str]) -> list[str]:
        own = set(self.source.schema.names)
        return [name for name in names if name in own]

    def read(self, batch: int, schema: pa.Schema) -> pa.Table:
        """A stored batch, unfiltered, with exactly these columns."""
        source, rows = self.source, int(self.source.rows[batch])
        own = self.own_names(schema.names)
        table = source.read(batch, own) if own else pa.table([pa.nulls(rows)], [""]).select([])
        for name, value in self.partition.items():
            table = table.append_column(name, pa.repeat(value, rows))
        return conformed(table, schema, source.path)

    def masks(self) -> dict[int, NDArray[np.bool_]]:
        """For each batch that has rows that pass the filter, which they are."""
        assert self.row_filter is not None
        schema, source = self.row_filter.schema, self.source
        with blaming(source.path):
            possible = set(source.possible_batches(self.row_filter))
        masks = {}
        for batch in filter(possible.__contains__, self.counted_batches()):
            try:
                table = self.read(batch, schema)
            except OSError as error:
                if self.on_damage is None or not is_damage(error):
                    raise
                share = source.rows[batch] / source.rows.sum()
                self.on_damage(source.path, int(share * max(source.version.size, 0)), error)
                continue
            try:
                mask = self.row_filter.mask(table)
            except pa.ArrowException as error:
                raise ValueError(f"the filter fails on {source.path}: {error}") from error
            if mask.any():
                masks[batch] = mask
        return masks

    def tables(self, schema: pa.Schema | None = None) -> Iterator[pa.Table]:
        """All rows, unfiltered, with no views, runs or dictionaries. Each table is checked."""
        plain = expanded_schema(self.schema if schema is None else schema)
        for batch in self.counted_batches():
            yield self.read(batch, plain)
