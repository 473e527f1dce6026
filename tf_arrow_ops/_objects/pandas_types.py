"""pandas objects, taken apart into the arrays that they are made of.

Going through `pyarrow.Table.from_pandas` would copy every column, and lose mixed object columns,
labels that are not strings, and an index's frequency.
"""

import contextlib
import datetime
from typing import Any

import numpy as np
import pyarrow as pa

from tf_arrow_ops._objects.numpy_types import Array
from tf_arrow_ops._objects.restorers import Parts, imported, require, restores
from tf_arrow_ops._objects.standard_types import known_zones

Copies = dict[int, tuple[Any, Any]]
"""By an array's id: that array, and the one copy of it that a load makes."""
NEED_COPIES = frozenset({"pandas.Series", "pandas.DataFrame"})  # Before their stored parts.


def _values(holder: Any) -> Any:
    """The array behind a Series or an Index."""
    return holder.to_numpy() if isinstance(holder.dtype, np.dtype) else holder.array


def _zone(zone: datetime.tzinfo | None) -> object:
    """pandas 2 makes pytz zones, which would be pickled; their names bring them back."""
    return getattr(zone, "zone", None) or zone if type(zone).__module__.startswith("pytz") else zone


def _frequency(offset: Any) -> object:
    """An offset's name where that says all of it, which it does not for, say, holidays."""
    try:
        named = imported("pandas").tseries.frequencies.to_offset(offset.freqstr)
    except (AttributeError, ValueError):
        return offset
    return offset.freqstr if named == offset else offset


def _reduce_frame(frame: Any) -> Parts:
    labels = frame.attrs, frame.flags.allows_duplicate_labels, frame.index, frame.columns
    dtypes = set(frame.dtypes)
    if frame.size and len(dtypes) == 1 and isinstance(dtypes.pop(), np.dtype):
        return "pandas.Matrix", *labels, frame.to_numpy()
    return "pandas.DataFrame", *labels, *(_values(column) for _, column in frame.items())


def _reduce_index(pd: Any, index: Any) -> Parts | None:
    if type(index) is pd.RangeIndex:
        return "pandas.RangeIndex", index.name, range(index.start, index.stop, index.step)
    if type(index) is pd.MultiIndex:
        return "pandas.MultiIndex", list(index.names), *index.levels, *index.codes
    timed = type(index) in (pd.DatetimeIndex, pd.TimedeltaIndex)
    return "pandas.Index", index.name, _frequency(index.freq) if timed else None, _values(index)


def _reduce_array(pd: Any, array: Any) -> Parts | None:
    cls, arrays = type(array), pd.arrays
    if cls is pd.Categorical:
        return "pandas.Categorical", array.categories, bool(array.ordered), array.codes
    if cls in (arrays.IntegerArray, arrays.FloatingArray, arrays.BooleanArray):
        plain = array.dtype.numpy_dtype
        return "pandas.Masked", array.isna(), array.to_numpy(plain, na_value=plain.type(0))
    if cls in (arrays.DatetimeArray, arrays.TimedeltaArray):
        zone = getattr(array, "tz", None)
        return "pandas.Times", _zone(zone), np.asarray(array.tz_convert(None) if zone else array)
    if cls is arrays.PeriodArray:
        return "pandas.Periods", array.freqstr, array.asi8
    if cls is arrays.IntervalArray:
        return "pandas.Intervals", array.closed, array.left, array.right
    if isinstance(array.dtype, pd.StringDtype):
        text = (
            pa.chunked_array(pa.array(array, pa.large_string()))
            if array.dtype.storage == "python"
            else array.__arrow_array__()
        )
        return "pandas.Strings", array.dtype.storage, array.dtype.na_value is pd.NA, text
    if cls is arrays.ArrowExtensionArray:
        return "pandas.Arrow", array.__arrow_array__()
    return None


def reduce(value: Any) -> Parts | None:
    """Splits a pandas object."""
    pd, cls = imported("pandas"), type(value)
    if cls is pd.DataFrame:
        return _reduce_frame(value)
    if cls is pd.Series:
        labels = value.attrs, value.flags.allows_duplicate_labels, value.index, value.name
        return "pandas.Series", *labels, _values(value)
    if isinstance(value, pd.Index):
        return _reduce_index(pd, value)
    if isinstance(value, pd.api.extensions.ExtensionArray):
        return _reduce_array(pd, value)
    if value is pd.NA or value is pd.NaT:
        return "pandas.Missing", value is pd.NaT
    if cls is pd.Timestamp or cls is pd.Timedelta:
        return "pandas.Time", _zone(getattr(value, "tz", None)), value.asm8
    if cls is pd.Period:
        return "pandas.Period", value.freqstr, value.ordinal
    if cls is pd.Interval:
        return "pandas.Interval", value.closed, value.left, value.right
    return None


def _require_index(*indexes: object) -> None:
    require(all(isinstance(each, imported("pandas").Index) for each in indexes), "an index")


def _require_column(values: Any) -> None:
    kinds = np.ndarray, imported("pandas").api.extensions.ExtensionArray
    require(isinstance(values, kinds) and values.ndim == 1, "a column")


def _in_zone(times: Any, zone: object) -> Any:
    if zone is None:
        return times
    require(
        zone in known_zones() if type(zone) is str else isinstance(zone, datetime.tzinfo),
        "a time zone",
    )
    return times.tz_localize("UTC").tz_convert(zone)


def _series(copies: Copies, values: Any, index: Any = None, name: object = None) -> Any:
    _require_column(values)
    pd = imported("pandas")
    if isinstance(values.dtype, pd.StringDtype | pd.ArrowDtype):
        # These take writes, and columns may share one. From a common Series they copy on write.
        if id(values) not in copies:
            copies[id(values)] = values, pd.Series(values, copy=True)
        # Arrow's copies are free, and keep columns apart on pandas 2 as well.
        column = copies[id(values)][1].copy(deep=values.dtype.storage != "python")
        column.name = name
        if index is not None:
            column.index = index
        return column
    # Without the dtype, pandas would guess a better one for an object column.
    return pd.Series(values, index, values.dtype, name, copy=False)


def _labelled(holder: Any, attrs: dict[Any, Any], duplicates: bool) -> Any:
    holder.attrs = attrs
    holder.flags.allows_duplicate_labels = duplicates
    return holder


@restores("pandas.Series", dict, dict, bool, object, object, object)
def _restore_series(
    copies: Copies, attrs: dict[Any, Any], duplicates: bool, index: Any, name: object, values: Any
) -> Any:
    _require_index(index)
    _require_column(values)
    # pandas would repeat a lone one.
    require(len(values) == len(index), "as many values as labels")
    return _labelled(_series(copies, values, index, name), attrs, duplicates)


@restores("pandas.Matrix", dict, bool, object, object, np.ndarray)
def _restore_matrix(
    attrs: dict[Any, Any], duplicates: bool, index: Any, columns: Any, values: Array
) -> Any:
    _require_index(index, columns)
    require(values.shape == (len(index), len(columns)) and values.nbytes, "a fitting matrix")
    frame = imported("pandas").DataFrame(values, index, columns, values.dtype, copy=False)
    return _labelled(frame, attrs, duplicates)


@restores("pandas.DataFrame", dict, dict, bool, object, object, more=True)
def _restore_frame(
    copies: Copies, attrs: dict[Any, Any], duplicates: bool, index: Any, columns: Any, *arrays: Any
) -> Any:
    _require_index(index, columns)
    series = {position: _series(copies, values) for position, values in enumerate(arrays)}
    require(
        all(len(each) == len(index) for each in series.values()), "columns as long as the index"
    )
    frame = imported("pandas").DataFrame(series, None if series else index, copy=False)
    frame.index, frame.columns = index, columns
    return _labelled(frame, attrs, duplicates)


@restores("pandas.Index", object, object, object)
def _restore_index(name: object, frequency: object, values: Any) -> Any:
    _require_column(values)
    index = imported("pandas").Index(
        values, values.dtype, copy=False, name=name, tupleize_cols=False
    )
    if frequency is not None:
        offset = imported("pandas").tseries.frequencies.to_offset(frequency)
        # pandas makes indexes that fail its own check, as where summer time starts at midnight.
        with contextlib.suppress(Exception):
            index.freq = offset
    return index


@restores("pandas.RangeIndex", object, range)
def _restore_range_index(name: object, span: range) -> Any:
    return imported("pandas").RangeIndex.from_range(span, name=name)


@restores("pandas.MultiIndex", list, more=True)
def _restore_multi_index(names: list[object], *arrays: Any) -> Any:
    levels, codes = arrays[: len(names)], arrays[len(names) :]
    _require_index(*levels)
    require(all(type(each) is np.ndarray and each.dtype.kind == "i" for each in codes), "codes")
    # pandas' own check takes memory in proportion to a level, and a RangeIndex has any length.
    for level, each in zip(levels, codes, strict=True):
        require(level.is_unique and each.shape == (codes[0].size,), "levels that fit together")
        require(((each >= -1) & (each < len(level))).all(), "codes within their level")
    return imported("pandas").MultiIndex(levels, codes, names=names, verify_integrity=False)


@restores("pandas.Categorical", object, bool, np.ndarray)
def _restore_categorical(categories: Any, ordered: bool, codes: Array) -> Any:
    _require_index(categories)
    require(codes.dtype.kind == "i", "integer codes")
    return imported("pandas").Categorical.from_codes(codes, categories, ordered)


@restores("pandas.Masked", np.ndarray, np.ndarray)
def _restore_masked(mask: Array, values: Array) -> Any:
    name = {"b": "BooleanArray", "f": "FloatingArray"}.get(values.dtype.kind, "IntegerArray")
    return getattr(imported("pandas").arrays, name)(values, mask)


@restores("pandas.Times", object, np.ndarray)
def _restore_times(zone: object, values: Array) -> Any:
    require(values.dtype.kind in "mM", "times")
    return _in_zone(imported("pandas").array(values, values.dtype, copy=False), zone)


@restores("pandas.Periods", str, np.ndarray)
def _restore_periods(frequency: str, ordinals: Array) -> Any:
    require(ordinals.dtype == np.int64, "int64 ordinals")
    pd = imported("pandas")
    return pd.arrays.PeriodArray(ordinals, dtype=pd.PeriodDtype(frequency))


@restores("pandas.Intervals", str, object, object)
def _restore_intervals(closed: str, left: Any, right: Any) -> Any:
    _require_index(left, right)
    require(
        all(type(side) is not imported("pandas").RangeIndex for side in (left, right)),
        "stored bounds",
    )
    return imported("pandas").arrays.IntervalArray.from_arrays(left, right, closed)


@restores("pandas.Strings", str, bool, pa.ChunkedArray)
def _restore_strings(storage: str, uses_na: bool, text: pa.ChunkedArray) -> Any:
    require(text.type in (pa.string(), pa.large_string()), "strings")
    options = {} if uses_na else {"na_value": np.nan}
    return imported("pandas").StringDtype(storage, **options).__from_arrow__(text)


@restores("pandas.Arrow", pa.ChunkedArray)
def _restore_arrow(values: pa.ChunkedArray) -> Any:
    return imported("pandas").arrays.ArrowExtensionArray(values)


@restores("pandas.Missing", bool)
def _restore_missing(is_time: bool) -> Any:
    return imported("pandas").NaT if is_time else imported("pandas").NA


@restores("pandas.Time", object, (np.datetime64, np.timedelta64))
def _restore_time(zone: object, value: np.datetime64 | np.timedelta64) -> Any:
    pd = imported("pandas")
    return _in_zone(pd.Timestamp(value), zone) if value.dtype.kind == "M" else pd.Timedelta(value)


@restores("pandas.Period", str, int)
def _restore_period(frequency: str, ordinal: int) -> Any:
    return imported("pandas").Period(ordinal=ordinal, freq=frequency)


@restores("pandas.Interval", str, object, object)
def _restore_interval(closed: str, left: object, right: object) -> Any:
    return imported("pandas").Interval(left, right, closed)
