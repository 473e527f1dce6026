"""JSON Lines as tables. A first pass finds each column's type, since any line may add one."""

import json
import re
from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from tf_arrow_ops._format.widening import widened
from tf_arrow_ops._pack.text_files import block_of, open_text

_LONG_INTEGER = re.compile(rb"[:,\[]\s*(-?\d{16,308})(?=\s*[,\]}])")


def _without_times(kind: pa.DataType) -> pa.DataType:
    """pyarrow takes some strings for times, and drops their zones."""
    if pa.types.is_struct(kind):
        return pa.struct([member.with_type(_without_times(member.type)) for member in kind])
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return pa.list_(_without_times(kind.value_type))
    return pa.string() if pa.types.is_timestamp(kind) else kind


def _floats(array: pa.Array) -> Iterator[pa.Array]:
    if pa.types.is_struct(array.type):
        for member in array.flatten():
            yield from _floats(member)
    elif pa.types.is_list(array.type):
        yield from _floats(array.flatten())
    elif pa.types.is_floating(array.type):
        yield array


def _refuse_rounding(table: pa.Table, block: bytes, path: str) -> None:
    """pyarrow reads an integer as a float if it is too long, or stands among floats."""
    floats = [
        (name, values)
        for name, column in zip(table.column_names, table.columns, strict=True)
        for chunk in column.chunks
        for values in _floats(chunk)
        if pc.any(pc.greater_equal(pc.abs(values), 2.0**53)).as_py()
    ]
    numbers = map(int, _LONG_INTEGER.findall(block) if floats else ())
    rounded = {float(number): number for number in numbers if float(number) != number}
    for name, values in floats if rounded else ():
        if hits := values.filter(pc.is_in(values, pa.array(list(rounded)))):
            raise ValueError(
                f"{path}: column {name!r} holds {rounded[hits[0].as_py()]}, which would lose "
                "digits as a float64; write such numbers as strings"
            )


def _no_constant(name: str) -> None:
    raise ValueError(f"JSON has no {name}; write null")


def _name_bad_line(block: bytes, first: int, path: str) -> None:
    """pyarrow does not say where the fault is."""
    for number, line in enumerate(block.split(b"\n"), first):
        try:
            if line.strip():
                json.loads(line, parse_constant=_no_constant)
        except (RecursionError, ValueError) as error:
            cause = getattr(error, "msg", error)
            raise ValueError(f"{path}, line {number}, is not a JSON object: {cause}") from None


def _tables(path: str, encoding: str, schema: pa.Schema | None) -> Iterator[pa.Table]:
    parsing = pyarrow.json.ParseOptions(explicit_schema=schema)
    with open_text(path, encoding) as text:
        lines = 0
        while block := block_of(text, path).encode():
            if not lines and block.lstrip().startswith(b"["):
                raise ValueError(f"{path} is one JSON array; JSON Lines has an object on each line")
            reading = pyarrow.json.ReadOptions(use_threads=False, block_size=len(block) + 1)
            try:
                if block.strip():
                    table = pyarrow.json.read_json(pa.BufferReader(block), reading, parsing)
                    _refuse_rounding(table, block, path)
                    yield table
            except pa.ArrowInvalid as error:
                _name_bad_line(block, lines + 1, path)
                raise ValueError(f"{path}, from line {lines + 1}: {error}") from error
            lines += block.count(b"\n")


class JsonLines:
    def __init__(self, paths: Sequence[str], encoding: str) -> None:
        self._encoding = encoding
        self.rows = 0
        self.schema = pa.schema([])
        for path in paths:
            for table in _tables(path, encoding, None):
                self.rows += table.num_rows
                found = pa.schema(_without_times(pa.struct(table.schema)))
                wide = widened({"": self.schema, path: found})
                self.schema = pa.schema(_without_times(pa.struct(wide)))

    def tables(self, path: str) -> Iterator[pa.Table]:
        return _tables(path, self._encoding, self.schema)
