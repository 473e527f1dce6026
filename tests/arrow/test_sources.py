"""Files and tables as other tools make them."""

import datetime
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset
import pyarrow.parquet as pq
import pytest
import tensorflow as tf
from pyarrow import feather

import tf_arrow_ops as arrow_ops
from tests.arrow.reading import batches_of, ids_of, ipc_bytes, rows_of, write_ipc

NAMES = ["a", "a name that is longer than a view", "a"]
DATA = {"id": [0, 1, 2], "name": NAMES, "tokens": [[1], [], [2, 3]]}
EXPECTED = {**DATA, "name": [name.encode() for name in NAMES]}
TABLE = pa.table(DATA)


def test_the_format_is_told_by_content(tmp_path):
    write_ipc(tmp_path / "1.parquet", TABLE)
    write_ipc(tmp_path / "2.feather", TABLE, new=pa.ipc.new_stream)
    pq.write_table(TABLE, tmp_path / "3.arrow")
    feather.write_feather(TABLE, tmp_path / "4", compression="zstd")
    expected = {name: values * 4 for name, values in EXPECTED.items()}
    assert rows_of(arrow_ops.dataset(tmp_path, batch_size=5)) == expected


def test_feather_v1(tmp_path):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        feather.write_feather(TABLE.select(["id", "name"]), tmp_path / "old", version=1)
    assert rows_of(arrow_ops.dataset(tmp_path / "old"))["name"] == EXPECTED["name"]


def test_pandas(tmp_path):
    frame = pd.DataFrame(DATA, index=[7, 3, 5]).astype({"name": "category"})
    frame.to_parquet(tmp_path / "frame.parquet")
    frame.to_feather(tmp_path / "frame.feather")
    for source in (frame, *tmp_path.iterdir()):
        assert rows_of(arrow_ops.dataset(source)) == EXPECTED


def test_polars(tmp_path):
    import polars as pl

    frame = pl.DataFrame(DATA).with_columns(kind=pl.col("name").cast(pl.Categorical))
    frame.write_ipc(tmp_path / "1", compression="lz4")
    frame.write_ipc_stream(tmp_path / "2")
    frame.write_parquet(tmp_path / "3")
    (shard,) = arrow_ops.write_dataset(frame, tmp_path / "whole")
    arrow_ops.write_dataset([frame], tmp_path / "streamed")
    expected = {**EXPECTED, "kind": EXPECTED["name"]}
    assert rows_of(arrow_ops.dataset(frame)) == expected
    assert rows_of(arrow_ops.dataset(tmp_path)) == {k: v * 5 for k, v in expected.items()}
    assert pl.read_ipc(shard).to_dict(as_series=False) == frame.to_dict(as_series=False)


def test_duckdb(tmp_path):
    import duckdb

    relation = duckdb.connect().from_arrow(TABLE)
    relation.write_parquet(str(tmp_path / "data.parquet"))
    assert rows_of(arrow_ops.dataset(relation)) == EXPECTED
    assert rows_of(arrow_ops.dataset(tmp_path)) == EXPECTED


def test_hugging_face(tmp_path):
    import datasets

    datasets.Dataset.from_dict(DATA).save_to_disk(tmp_path / "saved", num_shards=2)
    picked = datasets.load_from_disk(tmp_path / "saved").filter(lambda row: row["id"] != 1)
    assert list(tmp_path.glob("saved/cache-*.arrow"))
    assert rows_of(arrow_ops.dataset(tmp_path / "saved")) == EXPECTED
    assert ids_of(arrow_ops.dataset(picked)) == [0, 2]
    assert ids_of(arrow_ops.dataset(arrow_ops.write_dataset(picked, tmp_path / "ours"))) == [0, 2]


def test_a_stream_may_replace_its_dictionary(tmp_path):
    chunks = [pa.array(each).dictionary_encode() for each in (["a", "b"], ["c"], ["b", "d"])]
    table = pa.table({"id": pa.chunked_array(chunks)})
    path = write_ipc(tmp_path / "stream", table, new=pa.ipc.new_stream)
    assert ids_of(arrow_ops.dataset(path, batch_size=4)) == [b"a", b"b", b"c", b"b", b"d"]


def test_paths_as_people_give_them(tmp_path, monkeypatch):
    folder = tmp_path / "données [v2]"
    (folder / "deep").mkdir(parents=True)
    (folder / "deep" / "loop").symlink_to(folder)
    write_ipc(folder / "a.arrow", TABLE[:1])
    write_ipc(folder / "deep" / "b.arrow", TABLE[1:])
    (folder / "README.md").write_text("Not data")
    monkeypatch.chdir(folder)
    sources = [f"{folder}/", f"file://{folder}", "*", ["a.arrow", folder / "deep" / "b.arrow"]]
    datasets = [arrow_ops.dataset(source) for source in sources]
    monkeypatch.chdir(tmp_path)
    assert [ids_of(dataset) for dataset in datasets] == [[0, 1, 2]] * 4


def test_any_scheme_that_tensorflow_knows(tmp_path):
    folder = f"ram://{tmp_path.name}"
    arrow_ops.write_dataset(TABLE, folder, rows_per_batch=2)
    pq.write_table(TABLE, tmp_path / "data.parquet")
    tf.io.gfile.copy(tmp_path / "data.parquet", f"{folder}/z.parquet")
    assert rows_of(arrow_ops.dataset(folder)) == {k: v * 2 for k, v in EXPECTED.items()}


@pytest.fixture
def spark(tmp_path):
    """Ids 0 to 39, ten in each partition and five in each row group."""
    partitions = ["2023/city=New%20York", "2023/city=Oslo", "2024/city=Oslo"]
    for i, partition in enumerate([*partitions, "2024/city=__HIVE_DEFAULT_PARTITION__"]):
        folder = tmp_path / f"year={partition}"
        folder.mkdir(parents=True)
        extra = [1.5] * 10 if i % 2 else ["differs"] * 10
        table = pa.table({"id": range(10 * i, 10 * i + 10), "extra": extra})
        pq.write_table(table, folder / "part-00000.snappy.parquet", row_group_size=5)
        (folder / ".part-00000.snappy.parquet.crc").write_bytes(b"crc")
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / "_temporary").mkdir()
    (tmp_path / "_temporary" / "part-00001.parquet").write_bytes(b"PAR1")
    return tmp_path


def test_a_folder_as_spark_leaves_it(spark):
    options = {"batch_size": 7, "fill_nulls": {"city": "?"}, "shuffle": True}
    rows = rows_of(arrow_ops.dataset(spark, columns=["id", "year", "city"], **options))
    places = [(2023, b"New York"), (2023, b"Oslo"), (2024, b"Oslo"), (2024, b"?")]
    assert sorted(zip(rows["id"], rows["year"], rows["city"], strict=True)) == [
        (row, *places[row // 10]) for row in range(40)
    ]
    years = arrow_ops.dataset(f"{spark}/*/*/*.parquet", columns="year", batch_size=40)
    assert batches_of(years, "year") == [[2023] * 20 + [2024] * 20]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (pc.field("year") == 2024, range(20, 40)),
        (pc.field("city").is_null(), range(30, 40)),
        ((pc.field("id") >= 13) & (pc.field("city") == "Oslo"), range(13, 30)),
        ((pc.field("id") < 2) | (pc.field("year") > 2023), [0, 1, *range(20, 40)]),
        (pc.field("id").isin([3, 33]), [3, 33]),
        (pc.field("year") == 1999, []),
    ],
    ids=str,
)
def test_a_filter_is_exact(spark, expression, expected):
    dataset = arrow_ops.dataset(spark, columns="id", filter=expression, batch_size=4)
    assert ids_of(dataset) == list(expected)
    assert len(dataset) == -(-len(expected) // 4)


def test_what_a_filter_rules_out_is_not_read(spark):
    next(spark.glob("year=2024/city=Oslo/*.parquet")).write_bytes(b"damaged")
    path = next(spark.glob("year=2023/city=Oslo/*.parquet"))
    start = pq.read_metadata(path).row_group(1).column(0).dictionary_page_offset
    with path.open("r+b") as file:
        file.seek(start)
        file.write(b"\xff" * 32)
    expression = (pc.field("year") == 2023) & (pc.field("id") < 12)
    assert ids_of(arrow_ops.dataset(spark, columns="id", filter=expression)) == list(range(12))


def test_a_filter_beyond_parquet(tmp_path):
    assert ids_of(arrow_ops.dataset(TABLE, columns="id", filter=pc.field("name") == "a")) == [0, 2]
    pyarrow.dataset.write_dataset(
        TABLE, tmp_path, format="ipc", partitioning=["name"], partitioning_flavor="hive"
    )
    assert ids_of(arrow_ops.dataset(tmp_path, filter=pc.field("name") == "a")) == [0, 2]
    assert ids_of(arrow_ops.dataset(tmp_path, filter=pc.field("id") == 2)) == [2]
    with pytest.raises(ValueError, match="does not fit .*nothing"):
        arrow_ops.dataset(TABLE, filter=pc.field("nothing") == 1)
    with pytest.raises(TypeError, match="takes a pyarrow expression"):
        arrow_ops.dataset(TABLE, filter="id > 1")


def test_batches_readers_and_arrays_in_memory():
    reader = pa.ipc.open_stream(ipc_bytes(TABLE, rows=2))
    assert batches_of(arrow_ops.dataset(reader)) == [[0, 1], [2]]
    assert batches_of(arrow_ops.dataset(TABLE.to_batches(1))) == [[0], [1], [2]]
    assert batches_of(arrow_ops.dataset({"id": np.eye(2, dtype=bool)})) == [[[1, 0], [0, 1]]]


def test_files_may_hold_their_partition_columns(tmp_path):
    for i in (1, 2):
        day, code = datetime.date(2024, 1, i), f"00{i}"
        folder = tmp_path / f"day={day}" / f"code={code}"
        folder.mkdir(parents=True)
        pq.write_table(pa.table({"id": [i], "day": [day], "code": [code]}), folder / "0.parquet")
    for expression in (pc.field("day") >= day, pc.field("code") == code):
        assert ids_of(arrow_ops.dataset(tmp_path, filter=expression)) == [2]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (pc.field("x").is_nan(), [1]),
        (pc.field("x").is_null(nan_is_null=True), [1]),
        (pc.field("x") != 1, [1, 2, 3]),
        (~(pc.field("x") < 5), [1, 2, 3]),
        (pc.field("x") > 5, [2, 3]),
        (pc.field("nested", "x") != 1, [1, 2, 3]),
    ],
    ids=str,
)
def test_a_filter_sees_the_nans_that_statistics_leave_out(tmp_path, expression, expected):
    values = [1, np.nan, 7, 8]
    table = pa.table({"id": range(4), "x": values, "nested": [{"x": float(x)} for x in values]})
    pq.write_table(table, tmp_path / "0.parquet", row_group_size=2)
    assert ids_of(arrow_ops.dataset(tmp_path, columns="id", filter=expression)) == expected


def test_statistics_still_prune_floats_where_no_nan_can_pass(tmp_path):
    path = tmp_path / "0.parquet"
    pq.write_table(pa.table({"id": [1.0, 9.0]}), path, row_group_size=1)
    path.write_bytes(b"PAR1" + b"\xff" * 16 + path.read_bytes()[20:])
    assert ids_of(arrow_ops.dataset(path, filter=pc.field("id") > 5)) == [9]


def test_a_filter_on_views_and_runs():
    import polars as pl

    frame = pl.DataFrame(DATA)
    picked = {name: values[::2] for name, values in EXPECTED.items()}
    assert rows_of(arrow_ops.dataset(frame, filter=pc.field("name") == "a")) == picked
    runs = pa.table({"id": pc.run_end_encode(pa.array([4, 4, 5])), "x": [1, 2, 3]})
    assert ids_of(arrow_ops.dataset(runs, filter=pc.field("x") > 1)) == [4, 5]


def test_parquet_strings_that_leave_their_dictionary_for_deltas(tmp_path):
    import duckdb

    words = ["same"] * 2048 + [f"word {i}" for i in range(2048)]
    path, connection = tmp_path / "mixed", duckdb.connect()
    connection.register("words", pa.Table.from_batches(pa.table({"id": words}).to_batches(2048)))
    connection.sql(
        f"COPY words TO '{path}' (FORMAT parquet, PARQUET_VERSION V2, ROW_GROUP_SIZE 2048)"
    )
    first, second = (pq.read_metadata(path).row_group(i).column(0) for i in (0, 1))
    assert first.has_dictionary_page and "DELTA_LENGTH_BYTE_ARRAY" in second.encodings
    assert ids_of(arrow_ops.dataset(path)) == [word.encode() for word in words]


def test_runs_in_metadata_version_4(tmp_path):
    table = pa.table({"runs": pc.run_end_encode(pa.array([4, 4, 5])), "id": [0, 1, 2]})
    path = write_ipc(tmp_path / "v4", table, metadata_version=pa.ipc.MetadataVersion.V4)
    assert rows_of(arrow_ops.dataset(path)) == {"runs": [4, 4, 5], "id": [0, 1, 2]}


@pytest.mark.parametrize("codec", ["LZ4", "ZSTD"])
def test_compression_as_arrow_0_17_declared_it(tmp_path, codec):
    options = pa.ipc.IpcWriteOptions(metadata_version=pa.ipc.MetadataVersion.V4, compression=codec)
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, TABLE.schema, options=options) as writer:
        writer.write_batch(TABLE.to_batches()[0], {"ARROW:experimental_compression": codec})
    data = sink.getvalue().to_pybytes()
    _, message = pa.ipc.MessageReader.open_stream(data)
    old = bytearray(message.metadata)

    def number(at, size=4):
        return int.from_bytes(old[at : at + size], "little", signed=True)

    root = number(0)
    header = root + number(root - number(root) + 8, 2)
    batch = header + number(header)
    vtable = batch - number(batch)
    old[vtable + 10 : vtable + 12] = bytes(2)  # RecordBatch.compression came later.
    (tmp_path / "old").write_bytes(data.replace(message.metadata.to_pybytes(), old))
    assert pa.ipc.open_stream(tmp_path / "old").read_all().equals(TABLE)
    assert rows_of(arrow_ops.dataset(tmp_path / "old")) == EXPECTED


def test_a_filter_that_names_a_column_by_position(tmp_path):
    table = pa.table({"other": [9, 9, 9], "id": [7, 1, 8]})
    pq.write_table(table, tmp_path / "0.parquet")
    for source in (table, tmp_path):
        assert ids_of(arrow_ops.dataset(source, columns="id", filter=pc.field(1) > 5)) == [7, 8]


def test_a_position_in_a_filter_does_not_mean_a_partition(spark):
    for path in spark.glob("year=*/*/*.parquet"):
        pq.write_table(pq.ParquetFile(path).read(["id"]), path)
    assert ids_of(arrow_ops.dataset(spark, columns="id", filter=pc.field(0) > 37)) == [38, 39]


def test_a_named_pandas_index_is_not_dropped_in_silence(tmp_path):
    frame = pd.DataFrame({"user": [7, 9], "x": [1.0, 2.0]}).set_index("user")
    with pytest.warns(UserWarning, match=r"\['user'\] is not stored; reset_index"):
        arrow_ops.write_dataset(frame, tmp_path)
    assert rows_of(arrow_ops.dataset(tmp_path)) == {"x": [1.0, 2.0]}


def test_a_recursive_glob_on_a_scheme_without_folders():
    with tf.io.gfile.GFile("ram://globbed/a.parquet", "wb") as file:
        pq.write_table(pa.table({"id": [1, 2]}), file)
    assert ids_of(arrow_ops.dataset("ram://globbed/**")) == [1, 2]
