"""CSV as tables. A first pass finds for each column a type that keeps all of its values."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tf_arrow_ops._format.casting import cast
from tf_arrow_ops._format.kinds import is_bytes, is_number
from tf_arrow_ops._pack.csv_layout import text_tables

_NULLS = pa.array(
    [each for each in pyarrow.csv.ConvertOptions().null_values if "nan" not in each.lower()]
)
_GROUPING = {".": ",", ",": "."}  # By decimal mark.
_SPACES = " '\u00a0\u202f\u2019"  # These group digits too.
_TIME = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?"
_NUMBERLIKE = r"^[+-]?[\d.,]*\d([eE][+-]?\d+)?$"

_KEPT_AS_TEXT = {
    r"\d{1,4}[-./ ](\d\d?|[A-Za-z]{3,9})[-./ ]\d{1,4}\b.*": "dates are read only as 2024-01-31",
    r"[-+(]?[$€£¥] ?[\d.,]+\)?|[-+]?[\d.,]+ ?[$€£¥%]": "numbers are read only without units",
}


@dataclass(frozen=True)
class _Reading:
    """A way to read all of a column's text."""

    kind: pa.DataType
    pattern: str
    mark: str = ""  # A number's decimal mark.

    def read(self, text: pa.ChunkedArray) -> pa.ChunkedArray:
        if self.mark:
            text = pc.replace_substring_regex(text, rf"^\+|[{_GROUPING[self.mark]}{_SPACES}]", "")
            text = pc.replace_substring(text, ",", ".")
        return text.cast(self.kind)

    def fits(self, text: pa.ChunkedArray) -> bool:
        matches = pc.match_substring_regex(text, f"^({self.pattern})$", ignore_case=True)
        try:
            return bool(pc.all(matches).as_py()) and len(self.read(text)) == len(text)
        except pa.ArrowInvalid:
            return False


def _numbers(mark: str) -> list[_Reading]:
    """Leading zeros make text, and so does an integer that a float would round."""
    group = f"[{_GROUPING[mark]}{_SPACES}]"
    whole = rf"(0|[1-9]\d*|[1-9]\d{{0,2}}({group}\d{{3}})+)"
    short = rf"(0|[1-9]\d{{0,14}}|[1-9]\d{{0,2}}({group}\d{{3}}){{1,4}})"
    fraction = (
        rf"{short}|({whole}?\{mark}\d+|{whole}\{mark})(e[+-]?\d+)?|{whole}e[+-]?\d+|inf(inity)?|nan"
    )
    return [
        _Reading(pa.int64(), f"[+-]?{whole}", mark),
        _Reading(pa.uint64(), whole, mark),
        _Reading(pa.float64(), f"[+-]?({fraction})", mark),
    ]


_READINGS = [
    *_numbers("."),
    *_numbers(","),
    _Reading(pa.bool_(), "true|false"),
    _Reading(pa.date32(), r"\d{4}-\d\d-\d\d"),
    _Reading(pa.timestamp("us"), rf"{_TIME}|\d{{4}}-\d\d-\d\d"),
    _Reading(pa.timestamp("us", "UTC"), rf"{_TIME}(Z|[+-]\d\d(:?\d\d)?)"),
]


def _values(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Trimmed, and with nulls for what stands for one."""
    text = pc.utf8_trim_whitespace(text)
    return pc.if_else(pc.is_in(text, _NULLS), None, text)


def _first(text: pa.ChunkedArray, chosen: pa.ChunkedArray) -> str:
    return next(iter(text.filter(chosen)[:1].to_pylist()), "")


@dataclass
class _Column:
    readings: list[_Reading] = field(default_factory=_READINGS.copy)
    count: int = 0
    numbers: int = 0
    has_text: bool = False
    example: str = ""
    marked: str = ""  # A value with a point or a comma.
    stray: str = ""  # A value that is no number, and its file.

    def add(self, text: pa.ChunkedArray, path: str) -> None:
        self.has_text = self.has_text or bool(pc.any(pc.not_equal(text, "")).as_py())
        if not len(values := _values(text).drop_null()):
            return
        self.example = self.example or values[0].as_py()[:40]
        distinct = pa.chunked_array([pc.unique(values)])
        self.readings = [reading for reading in self.readings if reading.fits(distinct)]
        is_number = pc.match_substring_regex(values, _NUMBERLIKE)
        self.count += len(values)
        self.numbers += pc.sum(is_number).as_py()
        if self.readings and "," not in self.marked:
            marked = (_first(distinct, pc.match_substring(distinct, mark)) for mark in ",.")
            self.marked = next(filter(None, marked), self.marked)
        if not self.stray and (stray := _first(values, pc.invert(is_number))):
            self.stray = f"{stray[:40]!r} in {path}"

    @property
    def marks(self) -> set[str]:
        """The decimal marks with which it reads as numbers, if that matters."""
        return {each.mark for each in self.readings if each.mark} if self.marked else set()


class CsvFiles:
    def __init__(
        self,
        paths: Sequence[str],
        encoding: str,
        decimal: str | None,
        types: Mapping[str, pa.DataType],
    ) -> None:
        self._encoding = encoding
        self._types = types
        self._columns: dict[str, _Column] = {}
        self._delimiters: set[str] = set()
        self.rows = 0
        for path in paths:
            for table in self._texts(path):
                self.rows += table.num_rows
                for name, text in zip(table.column_names, table.columns, strict=True):
                    self._columns.setdefault(name, _Column()).add(text, path)
        self._readings = {
            name: self._reading(name, column, decimal)
            for name, column in self._columns.items()
            if column.has_text or not name.startswith("Unnamed: ")
        }
        self.schema = pa.schema({name: self._type(name) for name in self._readings})

    def notes(self) -> list[str]:
        return [
            f"Keeping {name!r} as text, such as {self._columns[name].example!r}: {why}"
            for name, reading in self._readings.items()
            for pattern, why in _KEPT_AS_TEXT.items()
            if not reading and re.fullmatch(pattern, self._columns[name].example)
        ]

    def _texts(self, path: str) -> Iterator[pa.Table]:
        for layout, table in text_tables(path, self._encoding):
            self._delimiters.add(layout.delimiter)
            yield table.rename_columns([n or f"Unnamed: {i}" for i, n in enumerate(layout.names)])

    def _mark(self, name: str, column: _Column) -> str:
        """Semicolons go with decimal commas. Elsewhere 1,5 may as well be a list."""
        with_semicolons = ";" in self._delimiters
        marks = column.marks
        if len(marks) == 2:  # As in 1,234. The other columns may tell.
            sure = [each.marks for each in self._columns.values() if len(each.marks) == 1]
            marks = set().union(*sure) or marks
        if marks == {"."} or ("," not in column.marked and not with_semicolons):
            return "."
        if marks == {","} and with_semicolons:
            return ","
        raise ValueError(
            f"column {name!r} holds {column.marked!r}, which can be read in two ways; pass "
            f"--decimal , or --decimal . for the decimal mark, or types={{{name!r}: string}}"
        )

    def _reading(self, name: str, column: _Column, decimal: str | None) -> _Reading | None:
        """None keeps the text."""
        given = self._types.get(name)
        if not column.count or (given is not None and not is_number(given)):
            return None
        mark = decimal or (self._mark(name, column) if column.marks else ".")
        reading = next((each for each in column.readings if each.mark in ("", mark)), None)
        strays = column.count - column.numbers
        if not reading and not given and 0 < strays <= max(2, column.count // 100) < column.numbers:
            raise ValueError(
                f"column {name!r} holds numbers, but also {column.stray}; remove that row, or keep "
                f"the column as text with types={{{name!r}: string}}"
            )
        return reading

    def _type(self, name: str) -> pa.DataType:
        if name in self._types:
            return self._types[name]
        if reading := self._readings[name]:
            return reading.kind
        return pa.string() if self._columns[name].has_text else pa.null()

    def tables(self, path: str) -> Iterator[pa.Table]:
        """They have the file's own columns."""
        for table in filter(len, self._texts(path)):
            columns = {}
            for each in filter(lambda f: f.name in table.column_names, self.schema):
                text, reading = table[each.name], self._readings[each.name]
                values = text if is_bytes(each.type) else _values(text)
                columns[each.name] = cast(reading.read(values) if reading else values, each, path)
            yield pa.table(columns)
