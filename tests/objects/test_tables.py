"""pandas and pyarrow objects."""

import datetime as dt
import decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tests.objects.comparison import lies_in, round_trip
from tf_arrow_ops import deserialize, serialize

COLUMNS = {
    "int": [1, 2, 3],
    "bool": [True, False, True],
    "str": ["a", None, "é"],
    "object strings": pd.Series(["a", "b", "c"], dtype=object),
    "object times": pd.Series([dt.datetime(2020, 1, 1)] * 3, dtype=object),
    "mixed": [1, "b", [decimal.Decimal(3)]],
    "python strings": pd.array(["a", None, ""], "string[python]"),
    "arrow strings": pd.array(["a", None, ""], "string[pyarrow]"),
    "nullable": pd.array([1, None, 2**62], "Int64"),
    "nullable float": pd.array([1.5, None, 0], "Float32"),
    "nullable bool": pd.array([True, None, False], "boolean"),
    "category": pd.Categorical(["b", None, "a"], ["b", "a", "z"], ordered=True),
    "naive": pd.to_datetime(["2020-01-01", None, "2021-01-01"]).as_unit("s"),
    "zoned": pd.date_range("2021-10-31 01:00", periods=3, freq="h", tz="Europe/Paris"),
    "duration": pd.to_timedelta([1, None, 3], "ms"),
    "period": pd.period_range("2020", periods=3, freq="Q"),
    "interval": pd.interval_range(0, 3, closed="left"),
    "binned": pd.cut([1, 5, 9], 2),
    "arrow": pd.array([[1], None, []], pd.ArrowDtype(pa.list_(pa.int8()))),
}
FRAME = pd.DataFrame(COLUMNS)
FRAMES = {
    "every column": FRAME,
    "sliced": FRAME.iloc[::-2],
    "no rows": FRAME.iloc[:0],
    "no columns": FRAME[[]],
    "empty": pd.DataFrame(),
    "one dtype": pd.DataFrame(np.eye(3), columns=[1, "a", 1]),
    "only objects": FRAME[["object strings", "object times"]],
    "repeated labels": FRAME.set_axis([7, 7, 7]).set_axis(["x"] * len(COLUMNS), axis=1),
    "two levels": FRAME.set_index(["int", "category"]).rename_axis(columns="fields"),
    "pivoted": FRAME[["int", "bool", "nullable"]].groupby("bool").agg(["min", "max"]),
}
TABLE = pa.table(
    {"n": [1, None, 3], "s": pa.array(["a", "b", "a"]).dictionary_encode(), "l": [[1], [], None]},
    metadata={"origin": "test"},
)
ARROW = {
    "table": pa.concat_tables([TABLE, TABLE.slice(1)]),
    "empty table": TABLE.schema.empty_table(),
    "batch": TABLE.to_batches()[0].slice(1),
    "chunked": pa.chunked_array([["a"], ["b", None]]),
    "no chunks": pa.chunked_array([], pa.int8()),
    "array": pa.array([{"a": 1}, None]),
    "empty array": pa.array([], pa.string_view()),
    "tensor column": pa.FixedShapeTensorArray.from_numpy_ndarray(np.ones((2, 2, 2))),
    "scalar": pa.scalar(1, pa.timestamp("ms", "UTC")),
    "null scalar": pa.scalar(None, pa.list_(pa.int8())),
    "schema": TABLE.schema,
    "field": pa.field("a", pa.int8(), nullable=False),
    "type": pa.map_(pa.string(), pa.float32()),
    "buffer": pa.py_buffer(b"abc"),
    "tensor": pa.Tensor.from_numpy(np.eye(2), dim_names=["y", "x"]),
}


@pytest.mark.parametrize("name", FRAMES)
def test_frames(name):
    exact = {"check_index_type": True, "check_column_type": True, "check_exact": True}
    pd.testing.assert_frame_equal(round_trip(FRAMES[name]), FRAMES[name], **exact)


@pytest.mark.parametrize("name", COLUMNS)
def test_series_and_indexes(name):
    series = FRAME[name]
    pd.testing.assert_series_equal(round_trip(series), series, check_exact=True)
    index = pd.Index(series, dtype=series.dtype)
    pd.testing.assert_index_equal(round_trip(index), index, exact=True)


def test_frequency_attrs_and_flags_survive():
    series = pd.Series([1, 2, 3], COLUMNS["zoned"], name=("a", 1)).set_flags(
        allows_duplicate_labels=False
    )
    series.attrs["unit"] = "m"
    loaded = round_trip(series)
    pd.testing.assert_series_equal(loaded, series, check_freq=True, check_flags=True)
    assert loaded.attrs == {"unit": "m"}


def test_a_frequency_with_holidays_is_kept_through_pickle():
    index = pd.bdate_range("2020-01-01", periods=3, freq="C", holidays=["2020-01-02"])
    assert deserialize(serialize(index), allow_pickle=True).freq == index.freq


def test_pandas_scalars():
    scalars = [pd.NA, pd.NaT, pd.Timestamp(1, tz="UTC"), pd.Timestamp("2020").as_unit("s")]
    scalars += [pd.Timedelta(1), pd.Period("2020Q1"), pd.Interval(0, 1.5)]
    assert list(map(repr, round_trip(scalars))) == list(map(repr, scalars))


@pytest.mark.parametrize("name", ARROW)
def test_arrow_objects(name):
    loaded = round_trip(ARROW[name])
    assert type(loaded) is type(ARROW[name])
    assert loaded.equals(ARROW[name])


def test_columns_view_the_buffer():
    buffer = serialize([FRAME, FRAMES["one dtype"], TABLE])
    frame, matrix, table = deserialize(buffer)
    assert lies_in(frame["int"].to_numpy(), buffer)
    assert lies_in(matrix.to_numpy(), buffer)
    assert lies_in(table["l"].chunk(0).values.to_numpy(), buffer)
    assert table.schema.metadata == {b"origin": b"test"}


@pytest.mark.parametrize("dtype", ["string[python]", "string[pyarrow]", "int64[pyarrow]"])
def test_columns_that_shared_an_array_are_written_apart(dtype):
    values = pd.array([1, 2]).astype(dtype)
    first, second = round_trip([pd.Series(values, copy=False), pd.Series(values, copy=False)])
    second[0] = second[1]
    assert first.tolist() == values.tolist() != second.tolist()


def test_days_across_a_midnight_that_never_was():
    hours = pd.date_range("2018-11-01", "2018-11-07", freq="h", tz="America/Sao_Paulo")
    daily = pd.Series(1, hours).resample("D").sum()
    pd.testing.assert_series_equal(round_trip(daily), daily, check_freq=False)


def test_columns_that_share_python_strings_are_copied_only_on_a_write():
    column = pd.Series(["a", "b"], dtype="string[python]")
    frame = pd.DataFrame({"x": column, "y": column}, copy=False)
    frame, first, second = round_trip([frame, *(pd.Series(column.array, copy=False) for _ in "12")])
    assert np.shares_memory(np.asarray(first.array), np.asarray(second.array))
    frame.loc[0, "x"] = first[1] = "c"
    assert frame.to_numpy().tolist() == [["c", "a"], ["b", "b"]]
    assert second.tolist() == ["a", "b"]
