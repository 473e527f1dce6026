"""Shows a dataset's first rows."""

import argparse
import contextlib
import reprlib
from collections.abc import Iterator, Sequence

import pyarrow as pa

from tf_arrow_ops._arguments import whole_number
from tf_arrow_ops._cli.terminal import add_source, add_types, print_table, types_of
from tf_arrow_ops._sources.part import Part
from tf_arrow_ops._sources.parts import open_parts
from tf_arrow_ops._sources.schemas import common_schema

_BRIEF = reprlib.Repr()
_BRIEF.maxstring = _BRIEF.maxother = 40
_BRIEF.maxlevel = 3


def add_arguments(command: argparse.ArgumentParser) -> None:
    add_source(command)
    add_types(command)
    command.add_argument("-n", type=int, default=5, help="the number of rows (default: 5)")


def _cell(value: pa.Scalar) -> str:
    """Long values are cut short. Times and decimals are printed by Arrow, which has every digit."""
    if not value.is_valid:
        return "null"
    if pa.types.is_temporal(value.type) or pa.types.is_decimal(value.type):
        with contextlib.suppress(pa.ArrowException):
            return value.cast(pa.string()).as_py()
    if isinstance(value, pa.ExtensionScalar) and pa.types.is_nested(value.type.storage_type):
        value = value.value
    if isinstance(value, pa.ListScalar):  # An image is not turned into Python numbers.
        return _BRIEF.repr(value.values[: _BRIEF.maxlist + 1].to_pylist())
    return _BRIEF.repr(value.as_py())


def _rows(parts: Sequence[Part], schema: pa.Schema, count: int) -> Iterator[list[str]]:
    tables = (table for part in parts for table in part.tables(schema))
    while count and (table := next(tables, None)) is not None:
        for row in range(min(count, len(table))):
            yield [_cell(column[row]) for column in table.columns]
            count -= 1


def run(options: argparse.Namespace) -> int:
    count = whole_number(options.n, "-n", least=0)
    parts = open_parts(options.source, types=types_of(options))
    schema = common_schema(parts, None)
    print_table([schema.names, *_rows(parts, schema, count)])
    return 0
