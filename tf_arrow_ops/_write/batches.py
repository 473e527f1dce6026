"""Turns what `write_dataset` is given into batches of one schema and an even size."""

import itertools
import os
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa

from tf_arrow_ops._format.portable import made_portable
from tf_arrow_ops._sources.tables import (
    as_table,
    in_arrow_format,
    is_data_frame,
    is_hugging_face,
    is_whole_table,
)

_USUAL_BYTES = 4 << 20
_MOST_BYTES = 16 << 20
_USUAL_LEAST_ROWS = 64
_MOST_ROWS = 1 << 16


def _conformed(table: pa.Table, schema: pa.Schema, number: int) -> pa.Table:
    if table.schema == schema:
        return table
    if sorted(table.schema.names) != sorted(schema.names):
        raise ValueError(
            f"batch {number} has the columns {table.schema.names}, but the first {schema.names}"
        )
    table = table.select(schema.names)
    for first, field in zip(schema, table.schema, strict=True):
        pair = [pa.schema([first]), pa.schema([field])]
        try:
            fits = pa.unify_schemas(pair, promote_options="permissive").types[0] == first.type
        except pa.ArrowException:
            fits = False
        if not fits:
            raise ValueError(
                f"column {first.name!r} is {field.type} in batch {number}, "
                f"but {first.type} in the first"
            )
    return table.cast(schema)


def _pieces(data: Any) -> Iterable[Any]:
    if is_hugging_face(data):
        return in_arrow_format(data).iter(1000) if len(data) else [data]
    if hasattr(data, "__arrow_c_stream__"):
        is_reader = isinstance(data, pa.RecordBatchReader)
        reader = data if is_reader else pa.RecordBatchReader.from_stream(data)
        return itertools.chain([pa.Table.from_batches([], reader.schema)], reader)
    if isinstance(data, str | bytes | os.PathLike) or not isinstance(data, Iterable):
        raise TypeError(
            f"expected a table, a dict of arrays or an iterable of them, found {data!r}"
        )
    return data


def _to_store(data: Any) -> pa.Table:
    names = data.index.names if is_data_frame(data) else ()
    if lost := [name for name in names if name is not None and name not in data.columns]:
        warnings.warn(f"The index {lost} is not stored; reset_index() would keep it", stacklevel=1)
    return as_table(data)


def read_tables(data: Any) -> tuple[pa.Schema, Iterator[pa.Table]]:
    if is_whole_table(data):
        table = made_portable(_to_store(data), True)
        try:
            table = table.unify_dictionaries()
        except pa.ArrowInvalid:  # One holds a null, or together they outgrow their index type.
            table = made_portable(table, False)
        return table.schema, iter([table])
    # A file has one dictionary for a column, and those of later batches are not known yet.
    tables = (made_portable(_to_store(piece), False) for piece in _pieces(data))
    first = next(tables, None)
    if first is None:
        raise ValueError("there is nothing to write: the data has no batches")
    schema = first.schema
    rest = (_conformed(table, schema, number) for number, table in enumerate(tables, 2))
    return schema, itertools.chain([first], rest)


def _usual_rows(row_bytes: float) -> int:
    """A power of two, so that a usual batch falls inside one stored batch and needs no copy."""
    rows = _MOST_ROWS
    while rows > 1 and rows * row_bytes > (
        _USUAL_BYTES if rows > _USUAL_LEAST_ROWS else _MOST_BYTES
    ):
        rows //= 2
    return rows


def _copied(table: pa.Table) -> pa.Table:
    """For rows that are kept while the next are asked for: their producer may refill its buffer."""
    return pa.table([pa.concat_arrays(column.chunks) for column in table.columns], table.schema)


def rebatch(tables: Iterable[pa.Table], rows_per_batch: int | None) -> Iterator[pa.RecordBatch]:
    pending: list[pa.Table] = []
    rows, size = 0, 0.0
    for table in tables:
        if table.num_rows == 0:
            continue
        pending.append(table)
        rows += table.num_rows
        size += 0 if rows_per_batch else table.nbytes
        wanted = rows_per_batch or _usual_rows(size / rows)
        if rows < wanted:
            pending[-1] = _copied(table)
            continue
        joined = pa.concat_tables(pending)
        whole = rows - rows % wanted
        for start in range(0, whole, wanted):
            yield from joined.slice(start, wanted).combine_chunks().to_batches()
        pending = [_copied(joined.slice(whole))] if whole < rows else []
        rows, size = rows - whole, size * (rows - whole) / rows
    if pending:
        yield from pa.concat_tables(pending).combine_chunks().to_batches()
