"""Turns the tables and arrays of other libraries into pyarrow's, sharing memory where it can."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tf_arrow_ops._format.bfloat16 import bfloat16


def _comes_from(value: Any, package: str) -> bool:
    return any(kind.__module__.partition(".")[0] == package for kind in type(value).__mro__)


def _check_times(values: Any, array: Any) -> None:
    """pyarrow takes the first value's type, and drops the hours, zones or nanoseconds of others."""
    if pa.types.is_temporal(array.type):
        for given, stored in zip(values, array.to_pylist(), strict=True):
            if stored is not None and not isinstance(given, np.generic) and given != stored:
                raise ValueError(f"{given!r} would become {stored!r}; pass a typed pyarrow array")


def _from_objects(values: Any) -> Any:
    array = pa.array(values)
    if isinstance(values, list | tuple) or getattr(values, "dtype", None) == np.dtype(object):
        _check_times(values, array)
    return array


def _flat_array(values: NDArray[Any]) -> Any:
    if values.dtype.name == "bfloat16":
        return pa.ExtensionArray.from_storage(bfloat16(), pa.array(values.view(np.uint16)))
    if values.dtype.kind in "SU":  # pyarrow would cut each value at its first zero byte.
        return pa.array(
            values.astype(object), pa.binary() if values.dtype.kind == "S" else pa.string()
        )
    if values.dtype == object and len(values) > 0 and np.ndim(values[0]) > 1:
        return _as_array(list(values))
    return _from_objects(values.astype(values.dtype.newbyteorder("="), copy=False))


def _from_numpy(values: NDArray[Any]) -> Any:
    if values.ndim == 0:
        raise ValueError("expected an array whose first axis is the row, found a scalar")
    flat = _flat_array(values.reshape(-1))
    if values.ndim == 1:
        return flat
    if isinstance(flat, pa.ChunkedArray):
        flat = flat.combine_chunks()
    kind = pa.fixed_shape_tensor(flat.type, values.shape[1:])
    lists = pa.list_(flat.type, math.prod(values.shape[1:]))
    storage = pa.Array.from_buffers(lists, len(values), [None], children=[flat])
    return pa.ExtensionArray.from_storage(kind, storage)


def _as_array(values: Any) -> Any:
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if isinstance(values, Mapping):
        members = _from_mapping(values).combine_chunks()
        arrays = [column.combine_chunks() for column in members.columns]
        return pa.StructArray.from_arrays(arrays, members.column_names)
    if _comes_from(values, "tensorflow") and hasattr(values, "row_splits"):
        return pa.LargeListArray.from_arrays(values.row_splits.numpy(), _as_array(values.values))
    if _comes_from(values, "tensorflow"):
        array = np.asarray(values)
        if array.dtype == object and array.ndim == 1:  # Even an empty batch is of bytes.
            return pa.array(array, pa.binary())
        return _from_numpy(array)
    if isinstance(values, np.ndarray | np.generic):
        return _from_numpy(np.asanyarray(values))
    if isinstance(values, str | bytes) or not hasattr(values, "__len__"):
        raise ValueError(f"expected one value for each row, found {type(values).__name__}")
    if isinstance(values, list | tuple) and values and isinstance(values[0], np.ndarray):
        if values[0].ndim > 1:
            return _from_numpy(np.stack(values))
    elif hasattr(values, "__array__") and np.ndim(values) > 1:  # Such as PyTorch's and h5py's.
        return _from_numpy(np.asarray(values))
    return _from_objects(values)


def _from_mapping(columns: Mapping[str, Any]) -> pa.Table:
    arrays = {}
    for name, values in columns.items():
        try:
            arrays[name] = _as_array(values)
        except (pa.ArrowException, OverflowError, TypeError, ValueError) as error:
            raise ValueError(f"column {name!r}: {error}") from error
    lengths = {name: len(array) for name, array in arrays.items()}
    if len(set(lengths.values())) > 1:
        raise ValueError(f"the columns differ in their number of rows: {lengths}")
    return pa.table(arrays)


def _from_data_frame(frame: Any) -> pa.Table:
    table = pa.Table.from_pandas(frame, preserve_index=False)
    for (name, values), column in zip(frame.items(), table.columns, strict=True):
        try:
            if values.dtype == np.dtype(object):
                _check_times(values, column)
        except ValueError as error:
            raise ValueError(f"column {name!r}: {error}") from None
    return table


def is_whole_table(data: Any) -> bool:
    """Whether all of `data` is in memory, or mapped, already."""
    if isinstance(data, pa.Table | pa.RecordBatch | Mapping):
        return True
    return type(data).__name__ == "DataFrame" or _comes_from(data, "pandas")


def is_data_frame(data: Any) -> bool:
    return _comes_from(data, "pandas") and hasattr(data, "columns")


def is_hugging_face(data: Any) -> bool:
    return _comes_from(data, "datasets") and hasattr(data, "cache_files")


def in_arrow_format(data: Any) -> Any:
    """A Hugging Face dataset that gives the same rows and columns, as tables."""
    if isinstance(data, Mapping):
        raise ValueError(f"found the Hugging Face splits {list(data)}; pass one of them")
    if data.format["type"] == "custom":
        raise ValueError(
            "the Hugging Face dataset has a transform, which its stored rows lack; apply it with "
            "data.with_format(None).map(transform, batched=True), or drop it with with_format(None)"
        )
    columns = None if data.format["output_all_columns"] else data.format["columns"]
    return data.with_format("arrow", columns=columns)


def as_table(data: Any) -> pa.Table:
    if is_hugging_face(data):
        return in_arrow_format(data)[:]
    if isinstance(data, Mapping):
        return _from_mapping(data)
    if is_data_frame(data):
        return _from_data_frame(data)
    if isinstance(data, pa.Table):
        return data
    if hasattr(data, "__arrow_c_stream__") or hasattr(data, "__arrow_c_array__"):
        return pa.table(data)
    if isinstance(data, list | tuple) and all(isinstance(b, pa.RecordBatch) for b in data):
        return pa.Table.from_batches(data)
    raise TypeError(
        f"expected a table, a DataFrame or a dict of arrays by column, found {type(data).__name__}"
    )
