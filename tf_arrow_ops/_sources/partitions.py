"""Columns that Hive-style folders such as `year=2024/` give to the files in them."""

import contextlib
import re
from collections.abc import Sequence
from urllib.parse import unquote

import pyarrow as pa

from tf_arrow_ops._sources.listing import Found

_NULL = "__HIVE_DEFAULT_PARTITION__"
_INTEGER = re.compile(r"-?[0-9]{1,18}")


def _column(texts: list[str | None]) -> pa.Array:
    """Integers where all values are, int32 if they fit as in Spark and pyarrow; else strings."""
    present = [text for text in texts if text is not None]
    if not present or not all(map(_INTEGER.fullmatch, present)):
        return pa.array(texts, pa.string())
    is_small = all(-(2**31) <= int(text) < 2**31 for text in present)
    numbers = [None if text is None else int(text) for text in texts]
    return pa.array(numbers, pa.int32() if is_small else pa.int64())


def partition_values(files: Sequence[Found]) -> list[dict[str, pa.Scalar]]:
    """For each file, its partition columns. A column has one type in all files."""
    texts = [
        {
            unquote(key): None if value == _NULL else unquote(value)
            for key, equals, value in (folder.partition("=") for folder in file.folders)
            if key and equals
        }
        for file in files
    ]
    names = dict.fromkeys(name for each in texts for name in each)
    columns = {name: _column([each.get(name) for each in texts]) for name in names}
    return [{name: columns[name][i] for name in each} for i, each in enumerate(texts)]


def in_own_types(partition: dict[str, pa.Scalar], schema: pa.Schema) -> dict[str, pa.Scalar]:
    """Where files hold a partition column too, their type counts. A doubtful value is dropped."""
    result = {name: value for name, value in partition.items() if name not in schema.names}
    for name in partition.keys() - result.keys():
        value, kind = partition[name], schema.field(name).type
        if pa.types.is_string(value.type) or pa.types.is_integer(kind):  # 7 may have been "007".
            with contextlib.suppress(pa.ArrowException):
                result[name] = value.cast(kind)
    return result


def with_partition(table: pa.Table, partition: dict[str, pa.Scalar]) -> pa.Table:
    """Adds the partition columns that the table does not have itself."""
    for name, value in partition.items():
        if name not in table.schema.names:
            table = table.append_column(name, pa.repeat(value, table.num_rows))
    return table
