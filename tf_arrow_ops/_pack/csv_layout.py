"""Finds a CSV file's delimiter and header, and reads the rows below it as text."""

import collections
import csv
import functools
import io
import re
from collections.abc import Iterator
from typing import Any, NamedTuple, TextIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tf_arrow_ops._pack.text_files import MOST_ROW_BYTES, block_of, open_text

_DELIMITERS = "\t;,|"  # Of two that fit, the first is less likely to be part of the values.
_SAMPLE_ROWS = 200
# Empty lines that we add at the end. pyarrow puts all that follows an open quote into one cell.
_END = "\n\r\n\n\r\n\r\n\n\n"
_HINT = re.compile(r'"?sep=(.)"?\r?\n')  # Excel's.
_NUMBER = re.compile(r"[+-]?[\d.,]+")


class Layout(NamedTuple):
    delimiter: str
    names: list[str]  # Empty for a column that has none.
    start: int  # The characters before the first row.
    is_spaced: bool  # A space follows each delimiter.


class _Row(NamedTuple):
    cells: list[str]
    end: int
    is_spaced: bool


def _sample(text: str, start: int, delimiter: str) -> list[_Row]:
    """The first rows that are not blank."""
    lines = io.StringIO(text, newline="")
    lines.seek(start)
    rows: list[_Row] = []
    try:
        for cells in csv.reader(iter(lines.readline, ""), delimiter=delimiter):
            if any(cell.strip() for cell in cells):
                is_spaced = len(cells) > 1 and all(cell.startswith(" ") for cell in cells[1:])
                rows.append(_Row([cell.strip() for cell in cells], lines.tell(), is_spaced))
            if len(rows) == _SAMPLE_ROWS:
                break
    except csv.Error:  # A cell is longer than this reader takes. The rows before it will do.
        pass
    return rows


def _usual_width(rows: list[_Row]) -> tuple[int, float]:
    """Also the share of the rows that have it. In a short file, titles may outnumber them."""
    widths = collections.Counter(len(row.cells) for row in rows)
    width = max(widths, key=lambda each: (widths[each] * min(each, 2) ** 2, each), default=0)
    return width, widths[width] / max(len(rows), 1)


def _filled(row: _Row) -> int:
    return sum(map(bool, row.cells))


def _header(rows: list[_Row], width: int, path: str) -> _Row:
    """Above it are titles: rows that are shorter than the table's, or padded with empty cells."""
    used = len({i for row in rows for i, cell in enumerate(row.cells[:width]) if cell})
    for row in rows:
        # pandas leaves the index's name empty, and Excel pads titles at their ends.
        is_whole = _filled(row) + (not row.cells[0]) >= used or _filled(row) > max(2, used // 2)
        if is_whole and not row.cells[0].startswith("# "):
            break
    above = rows[max(rows.index(row) - 1, 0)]
    # R leaves out the first column's name, and NumPy makes a comment of the header.
    is_like_header = _filled(above) == len(above.cells) >= max(2, width - 1) and not above.is_spaced
    if above is not row and is_like_header:
        raise ValueError(
            f"{path}: the header may be {above.cells[:5]} or {row.cells[:5]}. Remove the first if "
            "it is a title; or else give it a name for each column, and no '#'"
        )
    names = [name for name in row.cells if name]
    is_counted = names == [str(i) for i in range(len(names))]  # As pandas names an array's columns.
    numbers = [name for name in names if _NUMBER.fullmatch(name)]
    if not is_counted and (numbers == names or any("." in name for name in numbers)):
        raise ValueError(
            f"{path} has no header: its first row is {row.cells[:5]}. Add a row of names"
        )
    if repeated := [name for name, count in collections.Counter(names).items() if count > 1]:
        raise ValueError(f"{path}: the header names {repeated[0]!r} twice")
    return row


def find_layout(text: str, path: str) -> Layout | None:
    """From the start of a file. None if it is blank."""
    if "\0" in text[:4]:  # UTF-16 with no byte-order mark.
        raise UnicodeError
    hint = _HINT.match(text)
    start = hint.end() if hint else 0
    samples = {each: _sample(text, start, each) for each in (hint[1] if hint else _DELIMITERS)}

    def fit(delimiter: str) -> float:
        width, share = _usual_width(samples[delimiter])
        return share if width > 1 else 0

    delimiter = max(samples, key=fit) if hint or any(map(fit, samples)) else ","
    if not (rows := samples[delimiter]):
        return None
    width = _usual_width(rows)[0]
    header = _header(rows, width, path)
    names = header.cells
    if len(names) < width and not any(any(row.cells[len(names) :]) for row in rows):
        names = names + [""] * (width - len(names))  # Only the rows end in a delimiter.
    while len(names) > width and not names[-1]:
        names = names[:-1]
    return Layout(delimiter, names, header.end, header.is_spaced)


class _Bytes(io.RawIOBase):
    """Text as UTF-8 for pyarrow, whatever its encoding was."""

    def __init__(self, first: str, rest: TextIO) -> None:
        self._pending = io.BytesIO(first.encode())
        self._rest = rest
        self._end = _END

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        data = self._pending.read(size)
        if len(data) < size:
            text = self._rest.read(size)
            if len(text) < size:
                text, self._end = text + self._end, ""
            self._pending = io.BytesIO(text.encode())
            data += self._pending.read(size - len(data))
        return data


def _skip_if_blank(row: Any) -> str:
    return "error" if row.text.strip(_DELIMITERS + ' "') else "skip"


def text_tables(path: str, encoding: str) -> Iterator[tuple[Layout, pa.Table]]:
    """The rows that are not blank. A table has the layout's columns, and may have no rows."""
    with open_text(path, encoding) as text:
        first = block_of(text, path)
        if (layout := find_layout(first, path)) is None:
            return
        names = [str(i) for i in range(len(layout.names))]
        schema = pa.schema(dict.fromkeys(names, pa.string()))
        yield layout, schema.empty_table()
        reader = pyarrow.csv.open_csv(
            _Bytes(f"\n{first[layout.start :]}", text),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=MOST_ROW_BYTES // 16, column_names=names
            ),
            pyarrow.csv.ParseOptions(
                delimiter=layout.delimiter,
                newlines_in_values=True,
                invalid_row_handler=_skip_if_blank,
            ),
            pyarrow.csv.ConvertOptions(column_types=schema),
        )
        for batch in reader:
            trimmed = [pc.utf8_trim_whitespace(each) for each in batch.columns]
            filled = functools.reduce(pc.or_, (pc.not_equal(each, "") for each in trimmed))
            table = pa.table(trimmed if layout.is_spaced else batch.columns, names)
            if len(table) and batch.columns[-1][-1].as_py().endswith(_END):
                raise ValueError(f"{path}: a quotation mark is opened and never closed")
            yield layout, table.filter(filled)
