"""Picks rows from any table. pyarrow cannot pick them from views or runs."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tf_arrow_ops._format.casting import expanded, expanded_schema

_VIEWS = (pa.string_view(), pa.binary_view())


def _is_pickable(kind: pa.DataType) -> bool:
    if isinstance(kind, pa.BaseExtensionType):
        return _is_pickable(kind.storage_type)
    inner = (kind.field(i).type for i in range(kind.num_fields))
    is_plain = kind not in _VIEWS and not pa.types.is_run_end_encoded(kind)
    return is_plain and all(map(_is_pickable, inner))


def picked_field(field: pa.Field) -> pa.Field:
    """As `picked` leaves it."""
    if field.type in _VIEWS or _is_pickable(field.type):
        return field
    return expanded_schema(pa.schema([field]))[0]


def _picked_views(column: pa.ChunkedArray, mask: NDArray[np.bool_]) -> pa.Array:
    """They go on sharing their text."""
    array = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    _, views, *texts = array.buffers()
    kept = np.frombuffer(views, "V16", len(array), 16 * array.offset)[mask]
    validity = array.is_valid().filter(mask).buffers()[1] if array.null_count else None
    return pa.Array.from_buffers(array.type, len(kept), [validity, pa.py_buffer(kept), *texts])


def picked(table: pa.Table, mask: NDArray[np.bool_], origin: str) -> pa.Table:
    chosen = pa.array(mask)

    def pick(i: int) -> pa.Array | pa.ChunkedArray:
        if table[i].type in _VIEWS:
            return _picked_views(table[i], mask)
        plain = table[i] if _is_pickable(table[i].type) else expanded(table.select([i]), origin)[0]
        return plain.filter(chosen)

    return pa.table([pick(i) for i in range(table.num_columns)], table.schema.names)
