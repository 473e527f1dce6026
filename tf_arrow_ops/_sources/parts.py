"""Opens a dataset's sources."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from tf_arrow_ops import _storage
from tf_arrow_ops._library import binding
from tf_arrow_ops._library.binding import FileIndex, FileVersion, Format
from tf_arrow_ops._sources import filters
from tf_arrow_ops._sources.ipc import IpcSource
from tf_arrow_ops._sources.listing import find_files
from tf_arrow_ops._sources.memory import TableSource
from tf_arrow_ops._sources.parquet import ParquetSource
from tf_arrow_ops._sources.partitions import in_own_types, partition_values
from tf_arrow_ops._sources.source import Source, blaming
from tf_arrow_ops._sources.tables import as_table

_PANDAS_INDEX = re.compile(r"__index_level_\d+__")


@dataclass(frozen=True)
class Part:
    """A source, with the columns that its folders give it."""

    source: Source
    partition: dict[str, pa.Scalar]
    row_filter: filters.RowFilter | None = None
    is_pruned: bool = False  # It is here only to give the schema.

    @property
    def schema(self) -> pa.Schema:
        own = self.source.schema
        added = [(name, v.type) for name, v in self.partition.items() if name not in own.names]
        return pa.schema([*own, *added])

    def default_names(self) -> list[str]:
        return [name for name in self.schema.names if not _PANDAS_INDEX.fullmatch(name)]


def index_path(path: str) -> FileIndex:
    return binding.index_file(FileVersion(path))


def read_feather_v1(version: FileVersion) -> pa.Table:
    from pyarrow import feather

    (data,) = binding.read_ranges(version, [(0, version.size)])
    table = feather.read_table(pa.BufferReader(data))
    table.validate(full=True)
    return table


def _open_file(path: str) -> Source:
    index = index_path(path)
    with blaming(path):
        if index.format == Format.FEATHER_V1:  # It has no batches to read one at a time.
            return TableSource(read_feather_v1(index.version), path)
        return ParquetSource(index) if index.format == Format.PARQUET else IpcSource(index)


def _as_paths(source: Any) -> list[str] | None:
    path_types = (str, bytes, os.PathLike)
    if isinstance(source, path_types):
        return [_storage.normalize(source)]
    if isinstance(source, list | tuple) and all(isinstance(each, path_types) for each in source):
        if not source:
            raise binding.tensorflow().errors.NotFoundError(
                None, None, "the list of files is empty"
            )
        return [_storage.normalize(each) for each in source]
    return None


def _filtered(source: Source, partition: dict[str, pa.Scalar], expression: Any) -> Part:
    if expression is None:
        return Part(source, partition)
    row_filter = filters.RowFilter(expression, partition)
    row_filter.check(source.schema, source.path)
    return Part(source, partition, row_filter)


def open_parts(source: Any, expression: Any) -> list[Part]:
    """At least one. Files in partitions that the filter rules out are not opened."""
    paths = _as_paths(source)
    if paths is None:
        return [_filtered(TableSource(as_table(source)), {}, expression)]
    files = [file for found in _storage.side_by_side(find_files, paths) for file in found]
    partitions = partition_values(files)
    kept: Sequence[int] = range(len(files))
    if expression is not None and any(partitions):
        schema = pa.schema({name: v.type for each in partitions for name, v in each.items()})
        is_uniform = all(len(each) == len(schema) for each in partitions)
        if is_uniform and not filters.misfit(expression, schema):  # It reads no other column.
            values = pa.Table.from_pylist(partitions, schema)
            kept = filters.RowFilter(expression, {}).mask(values).nonzero()[0].tolist()
            expression = None
        else:
            first = _open_file(files[0].path)
            partitions = [in_own_types(each, first.schema) for each in partitions]
            known = {name: v.type for each in partitions for name, v in each.items()}
            schema = pa.schema({**known, **{f.name: f.type for f in first.schema}})
            _filtered(first, partitions[0], expression)  # Says so if the filter does not fit.
            kept = filters.possible_partitions(expression, schema, partitions)
    if not kept:
        return [Part(_open_file(files[0].path), partitions[0], is_pruned=True)]
    return _storage.side_by_side(
        lambda i: _filtered(_open_file(files[i].path), partitions[i], expression), kept
    )


def require_columns(parts: Sequence[Part], names: Sequence[str], *, and_no_others: bool) -> None:
    first = parts[0].source.path
    for part in parts[1:]:
        present = set(part.default_names() if and_no_others else part.schema.names)
        missing = [name for name in names if name not in present]
        extra = sorted(present.difference(names)) if and_no_others else []
        if missing or extra:
            raise binding.tensorflow().errors.InvalidArgumentError(
                None,
                None,
                f"{part.source.path}: its columns differ from those of {first}: "
                f"it {'lacks' if missing else 'adds'} {missing or extra}. "
                "Choose columns that all files have, with columns=[...]",
            )


def tables_of(parts: Sequence[Part]) -> list[TableSource]:
    """What must stay alive while the plan is in use."""
    return [part.source for part in parts if isinstance(part.source, TableSource)]
