"""Holds pyarrow, which expands dictionaries, runs and views freely, to the reader's limit."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tf_arrow_ops._format.kinds import is_bytes, is_ragged
from tf_arrow_ops._library import binding

_Counts = NDArray[np.float64] | None  # How often each value is used. None is once each.
_VIEWS = (pa.string_view(), pa.binary_view())


def _integers(array: pa.Array, buffer: int, dtype: str, count: int) -> NDArray[np.int64]:
    width = np.dtype(dtype).itemsize
    return np.frombuffer(array.buffers()[buffer], dtype, count, array.offset * width)


def _weighted(sizes: NDArray[np.int64], counts: _Counts) -> float:
    return float(sizes.sum() if counts is None else np.dot(sizes, counts))


def _spread(starts: NDArray[np.int64], ends: NDArray[np.int64], counts: _Counts, n: int) -> _Counts:
    """The uses of `n` values, of which each start and end stands for a range."""
    steps = np.bincount(starts, counts, n + 1) - np.bincount(ends, counts, n + 1)
    return np.cumsum(steps[:n], dtype=np.float64)


def _can_grow(kind: pa.DataType) -> bool:
    if isinstance(kind, pa.BaseExtensionType):
        return _can_grow(kind.storage_type)
    shared = pa.DictionaryType | pa.RunEndEncodedType | pa.ListViewType | pa.LargeListViewType
    inner = (kind.field(i).type for i in range(kind.num_fields))
    return kind in _VIEWS or isinstance(kind, shared) or any(map(_can_grow, inner))


def _plain_bytes(array: pa.Array, counts: _Counts) -> float:
    """About the bytes that a valid array takes with nothing shared."""
    kind, rows = array.type, len(array)
    if rows == 0 or (counts is None and not _can_grow(kind)):
        return array.nbytes if rows else 0
    if isinstance(kind, pa.BaseExtensionType):
        return _plain_bytes(array.storage, counts)
    if pa.types.is_dictionary(kind):
        size = len(array.dictionary)
        indices = array.indices.cast(pa.int64()).fill_null(size).to_numpy()
        uses = np.bincount(indices, counts, size + 1)[:size]
        return _plain_bytes(array.dictionary, uses.astype(np.float64))
    if pa.types.is_run_end_encoded(kind):
        ends = np.clip(array.run_ends.to_numpy().astype(np.int64) - array.offset, 0, rows)
        totals = ends if counts is None else np.append(0, np.cumsum(counts))[ends]
        return _plain_bytes(array.values, np.diff(totals, prepend=0).astype(np.float64))
    if pa.types.is_struct(kind):
        return sum(_plain_bytes(array.field(i), counts) for i in range(kind.num_fields))
    if kind in _VIEWS:
        lengths = _integers(array, 1, "4i4", rows)[:, 0]
        return _weighted(lengths * array.is_valid().to_numpy(zero_copy_only=False), counts)
    if is_bytes(kind) and not pa.types.is_fixed_size_binary(kind):
        dtype = "i4" if kind in (pa.string(), pa.binary()) else "i8"
        return _weighted(np.diff(_integers(array, 1, dtype, rows + 1)), counts)
    if pa.types.is_fixed_size_list(kind):
        values = array.values.slice(array.offset * kind.list_size, rows * kind.list_size)
        return _plain_bytes(values, None if counts is None else counts.repeat(kind.list_size))
    if is_ragged(kind) or pa.types.is_map(kind):
        dtype = "i8" if isinstance(kind, pa.LargeListType | pa.LargeListViewType) else "i4"
        starts = _integers(array, 1, dtype, rows)
        if isinstance(kind, pa.ListViewType | pa.LargeListViewType):
            ends = starts + _integers(array, 2, dtype, rows)
        else:
            ends = _integers(array, 1, dtype, rows + 1)[1:]
        first, size = int(starts.min()), int(ends.max() - starts.min())
        spread = _spread(starts - first, ends - first, counts, size)
        return _plain_bytes(array.values.slice(first, size), spread)
    return array.nbytes / rows * (rows if counts is None else float(counts.sum()))


def check_growth(table: pa.Table, origin: str) -> None:
    """Raises the limit's error if these rows would take too much with nothing shared."""
    growing = {
        i: sum(_plain_bytes(chunk, None) for chunk in column.chunks)
        for i, column in enumerate(table.columns)
        if _can_grow(column.type)
    }
    if growing:
        worst = table.field(max(growing, key=growing.__getitem__)).name
        binding.check_expansion(
            f"{origin}: column {worst!r}",
            table.get_total_buffer_size(),
            int(min(sum(growing.values()), 2**62)),
        )
