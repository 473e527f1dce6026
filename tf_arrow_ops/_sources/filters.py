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

from tf_arrow_ops._format.kinds import is_text, values_of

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


def is_by_position(expression: Any) -> bool:
    """Whether it names a column by number, and so means something else if columns move."""
    return "FieldPath" in str(expression)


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


def needed_columns(expression: Any, schema: pa.Schema) -> list[str]:
    """The columns that it reads. An expression does not list them, so each is left out in turn."""
    if reason := misfit(expression, schema):
        raise ValueError(f"the filter {expression} does not fit the data: {reason}")
    if is_by_position(expression):
        return list(schema.names)
    text = str(expression)
    return [
        name
        for i, name in enumerate(schema.names)
        if name in text and misfit(expression, schema.remove(i))
    ]


@dataclass(frozen=True)
class RowFilter:
    """The filter as it applies to one file."""

    expression: Any
    schema: pa.Schema  # The columns that it reads, as the dataset has them.
    partition: dict[str, pa.Scalar]  # Those of them that have one value in the file.

    def _may_pass_nan(self) -> bool:
        for field in self.schema:
            if field.type in (pa.float32(), pa.float64()):
                nan = {field.name: pa.scalar(math.nan, field.type)}
                if possible_partitions(self.expression, self.schema, [nan]):
                    return True
            elif _holds_floats(field.type):
                return True
        return False

    def row_groups(self, parquet_footer: pa.Buffer, own: pa.Schema) -> list[int] | None:
        """Those whose statistics allow a row that passes.

        None if statistics cannot speak: they leave NaN out, and a cast may change the order.
        """
        read = [field for field in self.schema if field.name not in self.partition]
        if self._may_pass_nan() or not all(
            _sorts_alike(own.field(field.name).type, field.type) for field in read
        ):
            return None
        fragment = (
            _datasets()
            .ParquetFileFormat()
            .make_fragment(parquet_footer, partition_expression=_guarantee(self.partition))
        )
        added = [field for field in self.schema if field.name not in own.names]
        subset = fragment.subset(self.expression, schema=pa.schema([*own, *added]))
        return [group.id for group in subset.row_groups]

    def mask(self, table: pa.Table) -> NDArray[np.bool_]:
        """`table` has the filter's schema."""
        numbered = table.append_column(_ROW, pa.array(np.arange(table.num_rows)))
        passed = _datasets().dataset(numbered).to_table([_ROW], self.expression, use_threads=False)
        mask = np.zeros(table.num_rows, bool)
        mask[passed[_ROW].to_numpy()] = True
        return mask


def _sorts_alike(stored: pa.DataType, wanted: pa.DataType) -> bool:
    pair = values_of(stored), wanted
    return pair[0] == wanted or all(map(is_text, pair)) or all(map(pa.types.is_integer, pair))
