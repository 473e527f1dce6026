"""No value wraps, loses a digit or merges with another, and columns may drift between files."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
import tensorflow as tf

import tf_arrow_ops as arrow_ops
from tests.arrow.reading import decoded, rows_of, write_ipc
from tf_arrow_ops._cli.main import main
from tf_arrow_ops._format.casting import conformed
from tf_arrow_ops._format.growth import _plain_bytes
from tf_arrow_ops._format.tensors import describe
from tf_arrow_ops._format.widening import widened

LAST_DAY = datetime.datetime(9999, 12, 31)
LAST_DAY_SECONDS = 253_402_214_400


def parquet(path, table, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(table, path, **options)
    return path


def test_sparks_timestamps_do_not_wrap(tmp_path):
    table = pa.table({"when": [LAST_DAY], "all": [[LAST_DAY]]})
    path = parquet(tmp_path / "0", table, use_deprecated_int96_timestamps=True, store_schema=False)
    for name in table.column_names:
        with pytest.raises(tf.errors.InvalidArgumentError, match=f"types={{'{name}'"):
            rows_of(arrow_ops.dataset(path, columns=name))
    types = {"when": pa.timestamp("us"), "all": pa.list_(pa.timestamp("s"))}
    assert rows_of(arrow_ops.dataset(path, types=types, filter=pc.field("when") == LAST_DAY)) == {
        "when": [LAST_DAY_SECONDS * 10**6],
        "all": [[LAST_DAY_SECONDS]],
    }


def test_sparks_timestamps_keep_their_nanoseconds(tmp_path):
    table = pa.table({"when": pa.array([1_001], pa.timestamp("ns"))})
    path = parquet(tmp_path / "0", table, use_deprecated_int96_timestamps=True)
    assert rows_of(arrow_ops.dataset(path)) == {"when": [1_001]}
    with pytest.raises(tf.errors.InvalidArgumentError, match="'when' does not fit timestamp"):
        rows_of(arrow_ops.dataset(path, types={"when": "timestamp[us]"}))


def test_naive_and_zoned_times_are_not_mixed(tmp_path):
    for name, zone in {"a": "UTC", "b": "Europe/Oslo", "c": None}.items():
        write_ipc(tmp_path / name, pa.table({"when": pa.array([1], pa.timestamp("s", zone))}))
    assert rows_of(arrow_ops.dataset(f"{tmp_path}/[ab]")) == {"when": [1, 1]}
    with pytest.raises(tf.errors.InvalidArgumentError, match="/c: column 'when' .*types="):
        arrow_ops.dataset(tmp_path)
    assert main(["index", str(tmp_path)]) == 1


def test_indexed_files_are_cast_and_filtered_by_their_own_footers(tmp_path):
    write_ipc(tmp_path / "a", pa.table({"x": ["1"]}))
    write_ipc(tmp_path / "b", pa.table({"x": ["2" * 9, "3", "4"]}), rows=2)
    assert main(["index", str(tmp_path)]) == 0
    batches = arrow_ops.dataset(tmp_path, types={"x": "int32"}, filter=pc.field("x") != 3)
    assert rows_of(batches) == {"x": [1, 222_222_222, 4]}


def test_a_decimal_keeps_its_digits_or_is_refused():
    wide = pa.decimal128(38, 18)
    assert decoded(pa.array([Decimal("1.5")], wide)).numpy().tolist() == [1.5]
    table = pa.table({"x": pa.array([Decimal("9007199254740993")], wide)})
    with pytest.raises(tf.errors.InvalidArgumentError, match="'x'.*types="):
        rows_of(arrow_ops.dataset(table))
    assert rows_of(arrow_ops.dataset(table, types={"x": pa.int64()})) == {"x": [2**53 + 1]}


def test_partitions_that_differ_stay_apart(tmp_path):
    for code in ("007", "07", "7"):
        parquet(tmp_path / f"id={code}" / "month=01" / "0", pa.table({"x": [1]}))
    rows = rows_of(arrow_ops.dataset(tmp_path))
    assert (rows["id"], rows["month"]) == ([b"007", b"07", b"7"], [1, 1, 1])
    typed = arrow_ops.dataset(tmp_path, types={"month": "string"}, filter=pc.field("id") == "07")
    assert rows_of(typed) == {"x": [1], "id": [b"07"], "month": [b"01"]}


def test_a_list_of_partitions_keeps_their_columns(tmp_path):
    files = [parquet(tmp_path / f"year={y}/day=1/0", pa.table({"x": [y]})) for y in (1, 2, 3)]
    expected = {"x": [1, 3], "year": [1, 3], "day": [1, 1]}
    assert rows_of(arrow_ops.dataset([tmp_path / "year=1", tmp_path / "year=3"])) == expected
    assert rows_of(arrow_ops.dataset(files[::2])) == expected


@pytest.mark.parametrize(
    "write",
    [
        parquet,
        write_ipc,
        lambda path, table: arrow_ops.write_dataset(table, path, compression="lz4"),
    ],
    ids=["parquet", "arrow", "shards"],
)
def test_columns_drift_over_days(tmp_path, write):
    days = [
        {"id": pa.array([1], pa.int32())},
        {"id": [2**40], "os": pa.nulls(1)},
        {"id": [3], "os": pa.array([None], pa.float64())},  # As pandas types it.
        {"id": [4, 5], "os": pa.array(["linux", "mac"]).dictionary_encode()},
    ]
    for day, columns in enumerate(days):
        write(tmp_path / str(day), pa.table(columns))
    assert rows_of(arrow_ops.dataset(tmp_path, fill_nulls={"os": "?"}, batch_size=4)) == {
        "id": [1, 2**40, 3, 4, 5],
        "os": [b"?", b"?", b"?", b"linux", b"mac"],
    }
    some = (pc.field("os") == "mac") | (pc.field("os").is_null() & (pc.field("id") != 3))
    assert rows_of(arrow_ops.dataset(tmp_path, columns="id", filter=some)) == {"id": [1, 2**40, 5]}


def joined(first, second):
    tables = [pa.table({"x": first}), pa.table({"x": second})]
    schema = widened({str(i): table.schema for i, table in enumerate(tables)})
    return pa.concat_tables([conformed(table, schema, "file") for table in tables])["x"]


@pytest.mark.parametrize(
    ("first", "second", "tensor"),
    [
        (pa.array([255], pa.uint8()), pa.array([-1], pa.int8()), "int16 [None]"),
        (pa.array([2**31 - 1], pa.int32()), pa.array([0.5], pa.float32()), "float64 [None]"),
        (pa.array([2**62 + 1], pa.uint64()), pa.array([-1]), "int64 [None]"),
        (pa.array([1], pa.timestamp("s")), pa.array([1], pa.timestamp("ms")), "int64 [None]"),
        (pa.array([Decimal("1.5")]), pa.array([Decimal("100")]), "float64 [None]"),
        (pa.array([[]]), pa.array([[1]], pa.list_(pa.int8(), 1)), "ragged int8 [None, None]"),
        (
            pa.array([{"a": 1, "b": None}]),
            pa.array([{"b": "x", "a": 0.5}]),
            "{a: float64 [None], b: string [None]}",
        ),
        (
            pa.FixedShapeTensorArray.from_numpy_ndarray(np.ones((1, 2, 3), "i1")),
            pa.FixedShapeTensorArray.from_numpy_ndarray(np.ones((1, 2, 3), "f4")),
            "float32 [None, 2, 3]",
        ),
    ],
)
def test_widening_keeps_every_value(first, second, tensor):
    column = joined(first, second)
    assert column.to_pylist() == first.to_pylist() + second.to_pylist()
    assert describe(pa.field("x", column.type)) == tensor


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ([2**53 + 1], [0.5]),
        (pa.array([2**63], pa.uint64()), [-1]),
        ([LAST_DAY], pa.array([1], pa.timestamp("ns"))),
        ([True], [2]),
        ([1], ["1"]),
        ([datetime.date(2024, 1, 1)], [LAST_DAY]),
    ],
    ids=str,
)
def test_what_no_type_holds_is_refused(first, second):
    with pytest.raises(ValueError, match="column 'x'"):
        joined(first, second)


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        ([300], pa.uint8()),
        ([1.5], pa.int64()),
        ([2], pa.bool_()),
        ([1e300], pa.float32()),
        ([[1e300]], pa.list_(pa.float32())),
        ([2049], pa.float16()),
        ([datetime.datetime(2024, 1, 1, 12)], pa.date32()),
        ([{"a": 2}], pa.struct({"a": pa.bool_()})),
        ([[1, 2]], pa.list_(pa.int64(), 3)),
        (["x"], pa.int64()),
        ([1], arrow_ops.bfloat16()),
    ],
    ids=str,
)
def test_a_value_that_does_not_fit_its_type(values, kind):
    with pytest.raises(ValueError, match=r"file: column 'x' does not fit .*types=\{'x'"):
        conformed(pa.table({"x": values}), pa.schema({"x": kind}), "file")


def test_types_change_the_tensors(tmp_path):
    table = pa.table({"x": [0.1], "v": [[1, 2]], "n": ["12"], "none": pa.nulls(1)})
    types = {"x": "float32", "v": pa.list_(pa.int8(), 2), "n": pa.int16(), "none": pa.bool_()}
    arrow_ops.write_dataset(table, tmp_path)
    batches = arrow_ops.dataset(tmp_path, types=types, fill_nulls={"none": False})
    assert batches.element_spec["v"] == tf.TensorSpec([None, 2], tf.int8)
    assert rows_of(batches) == {"x": [np.float32(0.1)], "v": [[1, 2]], "n": [12], "none": [False]}
    with pytest.raises(ValueError, match="types: there is no column 'y'"):
        arrow_ops.dataset(table, types={"y": pa.int8()})
    with pytest.raises(ValueError, match="is not an Arrow type"):
        arrow_ops.dataset(table, types={"x": tf.float32})


@pytest.mark.parametrize(
    ("value", "kind"),
    [
        (2**24 + 1, pa.float32()),
        (datetime.datetime(2024, 1, 1, 12), pa.date32()),
        (datetime.timedelta(milliseconds=1), pa.duration("s")),
    ],
    ids=str,
)
def test_a_fill_is_not_rounded(value, kind):
    with pytest.raises(ValueError, match="does not fit"):
        decoded(pa.nulls(1, kind), fill_nulls={"x": value})


@pytest.mark.parametrize(
    "values",
    [
        [datetime.date(2024, 1, 1), datetime.datetime(2024, 1, 1, 12)],
        [LAST_DAY, datetime.datetime(2024, 1, 1, tzinfo=datetime.timezone.utc)],
        [pd.Timestamp(1_001)],
    ],
    ids=["hours", "zones", "nanoseconds"],
)
def test_pythons_times_are_not_cut(values):
    for data in ({"x": values}, pd.DataFrame({"x": pd.Series(values, dtype=object)})):
        with pytest.raises(ValueError, match="column .?x"):
            arrow_ops.dataset(data)


def test_labels_that_are_numbered_differently_are_not_mixed(tmp_path):
    for name, classes in {"a": '["cat", "dog"]', "b": '["dog"]'}.items():
        write_ipc(tmp_path / name, pa.table({"label": [0]}, metadata={"classes": classes}))
    with pytest.raises(tf.errors.InvalidArgumentError, match="label 0 is 'dog', but 'cat'"):
        arrow_ops.dataset(tmp_path)


def test_the_size_of_shared_values_is_known_without_expanding_them():
    words = pa.DictionaryArray.from_arrays([0, None, 1, 0], ["x" * 1000, "y"])
    arrays = [
        (words, 2001),
        (words[1:], 1001),
        (pa.StructArray.from_arrays([words], ["a"])[3:], 1000),
        (pa.FixedSizeListArray.from_arrays(words, 2)[1:], 1001),
        (pa.ListArray.from_arrays([0, 1, 4], words)[1:], 1001),
        (pa.ListViewArray.from_arrays([0, 0, 2], [4, 1, 1], words), 3002),
        (pa.RunEndEncodedArray.from_arrays([5, 7], ["abc", "d"])[1:6], 13),
        (pa.array(["a" * 20, None, "bc"], pa.string_view()), 22),
    ]
    assert [_plain_bytes(array, None) for array, _ in arrays] == [size for _, size in arrays]


@pytest.mark.parametrize("write", [parquet, write_ipc], ids=["parquet", "arrow"])
def test_the_limit_on_growth_holds_on_every_path(tmp_path, write):
    column = pa.DictionaryArray.from_arrays(np.zeros(200_000, np.int32), ["x" * 200_000])
    options = {"store_schema": False, "write_statistics": False} if write is parquet else {}
    path = write(tmp_path / "bomb", pa.table({"x": column}), **options)
    limit = "bomb: column 'x': .* the limit"
    with pytest.raises(tf.errors.ResourceExhaustedError, match=limit):
        arrow_ops.dataset(path, filter=pc.field("x") != "y")
    with pytest.raises(tf.errors.ResourceExhaustedError, match=limit):
        rows_of(arrow_ops.dataset(path, types={"x": pa.binary()}, batch_size=1).take(1))
    with pytest.raises(OSError, match=limit):
        arrow_ops.pack(path, tmp_path / "out")
