"""Applies a pyarrow expression to partitions, then to row groups, then to rows."""

import functools
import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tf_arrow_ops._sources.partitions import with_partition

_ROW = "__tf_arrow_ops_row__"


def _datasets() -> Any:
    import pyarrow.dataset  # Slow to import, and only a filter needs it.

    return pyarrow.dataset


def check_expression(expression: Any) -> None:
    if not isinstance(expression, _datasets().Expression):
        raise TypeError(
            "filter takes a pyarrow expression, such as pyarrow.compute.field('year') >= 2020; "
            f"found {expression!r}"
        )


def misfit(expression: Any, schema: pa.Schema) -> str | None:
    """Why the expression cannot be applied to these columns, if it cannot."""
    try:
        _datasets().dataset([], schema=schema).scanner(filter=expression).to_table()
    except pa.ArrowException as error:
        return str(error).partition("\n")[0]
    return None


def _guarantee(partition: dict[str, pa.Scalar]) -> Any:
    field = _datasets().field
    terms = [
        field(name) == value if value.is_valid else field(name).is_null()
        for name, value in partition.items()
    ]
    return functools.reduce(operator.and_, terms, _datasets().scalar(True))


def possible_partitions(
    expression: Any, schema: pa.Schema, partitions: Sequence[dict[str, pa.Scalar]]
) -> list[int]:
    """The positions of the partitions that may hold a row that passes. Reads nothing."""
    from pyarrow.fs import LocalFileSystem

    placeholders = _datasets().FileSystemDataset.from_paths(
        [str(i) for i in range(len(partitions))],
        schema=schema,
        format=_datasets().ParquetFileFormat(),
        filesystem=LocalFileSystem(),
        partitions=[_guarantee(partition) for partition in partitions],
    )
    return sorted(int(fragment.path) for fragment in placeholders.get_fragments(expression))


def _holds_floats(kind: pa.DataType) -> bool:
    members = (kind.field(i).type for i in range(kind.num_fields))
    return pa.types.is_floating(kind) or any(map(_holds_floats, members))


@dataclass(frozen=True)
class RowFilter:
    """The filter as it applies to one file."""

    expression: Any
    partition: dict[str, pa.Scalar]

    def _widen(self, schema: pa.Schema) -> pa.Schema:
        for name, value in self.partition.items():
            if name not in schema.names:
                schema = schema.append(pa.field(name, value.type))
        return schema

    def check(self, schema: pa.Schema, path: str) -> None:
        if reason := misfit(self.expression, self._widen(schema)):
            raise ValueError(f"the filter {self.expression} does not fit {path}: {reason}")

    def needs(self, schema: pa.Schema) -> list[str]:
        """The columns that it reads. An expression does not list them, so each is left out."""
        text, wide = str(self.expression), self._widen(schema)
        if "FieldPath" in text:  # It names a column by position, so none may move.
            return list(schema.names)
        return [
            name
            for i, name in enumerate(schema.names)
            if name in text and misfit(self.expression, wide.remove(i))
        ]

    def may_pass_nan(self, schema: pa.Schema, needed: Sequence[str]) -> bool:
        """Parquet's statistics leave NaN out, so they cannot speak for such a filter."""
        for field in map(schema.field, needed):
            if field.type in (pa.float32(), pa.float64()):
                nan = {field.name: pa.scalar(math.nan, field.type)}
                if possible_partitions(self.expression, self._widen(schema), [nan]):
                    return True
            elif _holds_floats(field.type):
                return True
        return False

    def row_groups(self, parquet_footer: pa.Buffer, schema: pa.Schema) -> list[int]:
        """Those whose statistics allow a row that passes."""
        fragment = (
            _datasets()
            .ParquetFileFormat()
            .make_fragment(parquet_footer, partition_expression=_guarantee(self.partition))
        )
        subset = fragment.subset(self.expression, schema=self._widen(schema))
        return [group.id for group in subset.row_groups]

    def mask(self, table: pa.Table) -> NDArray[np.bool_]:
        numbered = with_partition(table, self.partition).append_column(
            _ROW, pa.array(np.arange(table.num_rows))
        )
        passed = _datasets().dataset(numbered).to_table([_ROW], self.expression, use_threads=False)
        mask = np.zeros(table.num_rows, bool)
        mask[passed[_ROW].to_numpy()] = True
        return mask
