"""Columns that Hive-style folders such as `year=2024/` give to the files in them."""

import contextlib
import re
from collections.abc import Mapping, Sequence
from urllib.parse import unquote_to_bytes

import pyarrow as pa

from tf_arrow_ops._format.casting import cast

Partition = dict[str, pa.Scalar]
_NULL = "__HIVE_DEFAULT_PARTITION__"
_INTEGER = re.compile(r"-?[0-9]{1,18}")


def _unquoted(text: str) -> str:
    """Bytes that are not UTF-8 stay escaped, and so stay apart."""
    raw = unquote_to_bytes(text.encode(errors="surrogateescape"))
    return raw.decode(errors="backslashreplace")


def _column(texts: list[str | None]) -> pa.Array:
    """Integers, int32 if they fit as in Spark and pyarrow, unless that would merge 7 with 007."""
    present = {text for text in texts if text is not None}
    are_numbers = present and all(map(_INTEGER.fullmatch, present))
    if not are_numbers or len(set(map(int, present))) < len(present):
        return pa.array(texts, pa.string())
    is_small = all(-(2**31) <= int(text) < 2**31 for text in present)
    numbers = [None if text is None else int(text) for text in texts]
    return pa.array(numbers, pa.int32() if is_small else pa.int64())


def partition_values(
    folders: Sequence[tuple[str, ...]], types: Mapping[str, pa.DataType]
) -> list[Partition]:
    """For each file's folders, its partition columns. A column has one type in all files."""
    texts = {
        names: {
            _unquoted(key): None if value == _NULL else _unquoted(value)
            for key, equals, value in (name.partition("=") for name in names)
            if key and equals
        }
        for names in dict.fromkeys(folders)
    }
    columns = {}
    for key in dict.fromkeys(key for each in texts.values() for key in each):
        values = [each.get(key) for each in texts.values()]
        if key in types:
            column = pa.chunked_array([values], pa.string())
            columns[key] = cast(column, pa.field(key, types[key]), "the folders' names")
        else:
            columns[key] = _column(values)
    partitions = {
        names: {key: columns[key][i] for key in each}
        for i, (names, each) in enumerate(texts.items())
    }
    return [partitions[names] for names in folders]


def in_own_types(partition: Partition, schema: pa.Schema) -> Partition:
    """Where files hold a partition column too, their type counts. A doubtful value is dropped."""
    result = {name: value for name, value in partition.items() if name not in schema.names}
    for name in partition.keys() - result.keys():
        value, kind = partition[name], schema.field(name).type
        if pa.types.is_string(value.type) or pa.types.is_integer(kind):  # 7 may have been "007".
            with contextlib.suppress(pa.ArrowException):
                result[name] = value.cast(kind)
    return result
