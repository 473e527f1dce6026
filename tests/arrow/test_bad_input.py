"""Each fault gives an error that names the file and the cause."""

import os
import random
import struct

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tensorflow as tf

import tf_arrow_ops as arrow_ops
from tests.arrow.reading import ids_of, ipc_bytes, rows_of, write_ipc
from tests.arrow.test_types import TABLE as EVERY_TYPE

TABLE = pa.table({"id": np.arange(777), "text": ["abc"] * 777})


def parquet_bytes(table, **options):
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, **options)
    return sink.getvalue().to_pybytes()


def int64(*values):
    return struct.pack(f"<{len(values)}q", *values)


def swapped(data, old, new):
    assert old in data
    return data.replace(old, new)


FILE = ipc_bytes(TABLE, new=pa.ipc.new_file)
STREAM = ipc_bytes(TABLE)
OFFSETS = np.int32([30, 33, 36]).tobytes()
DAMAGE = {
    "an empty file": (b"", "truncated: it is empty"),
    "half a file": (FILE[: len(FILE) // 2], "truncated: it starts as an Arrow file"),
    "all but a byte": (FILE[:-1], "truncated"),
    "half a stream": (STREAM[: len(STREAM) // 2], "truncated: a batch ends at byte"),
    "half a Parquet file": (parquet_bytes(TABLE)[:2000], "truncated: it starts as a Parquet"),
    "a hole in the middle": (FILE[:1000] + FILE[5000:], "which a file of .* cannot hold"),
    "text": (b"id,text\n1,abc\n", "not Arrow, Feather or Parquet"),
    "two streams": (STREAM * 2, "a second Arrow stream follows"),
    "an absurd footer": (FILE[:-10] + b"\xff\xff\xff\x7fARROW1", "a footer of 2147483647 bytes"),
    "absurd metadata": (b"\xff\xff\xff\xff\xff\xff\xff\x7f" + STREAM, "claims 2147483647 bytes"),
    "absurd rows": (swapped(FILE, int64(777), int64(2**60)), "rows is absurd"),
    "more rows than bytes": (swapped(FILE, int64(777), int64(10**9)), "expected 8000000000 bytes"),
    "an absurd buffer": (swapped(STREAM, int64(777 * 8), int64(2**62)), "outside a body"),
    "offsets out of order": (
        swapped(FILE, OFFSETS, np.int32([30, 2**30, 36]).tobytes()),
        "column 'text': its offsets",
    ),
    "a bad Parquet footer": (b"PAR1" + b"\xfe" * 99 + b"\x50\0\0\0PAR1", "thrift"),
    "a bad Parquet page": (b"PAR1" + b"\xff" * 64 + parquet_bytes(TABLE)[68:], "thrift|page"),
}


@pytest.mark.parametrize("name", DAMAGE)
def test_a_damaged_shard(name, tmp_path):
    data, cause = DAMAGE[name]
    (tmp_path / "a-good").write_bytes(FILE)
    (tmp_path / "b-bad").write_bytes(data)
    with pytest.raises(tf.errors.DataLossError, match=f"{tmp_path}/b-bad: .*({cause})"):
        rows_of(arrow_ops.dataset(tmp_path))


@pytest.mark.parametrize("read_mode", ["mmap", "pread"])
def test_a_shard_that_is_cut_after_the_dataset_is_made(tmp_path, read_mode):
    (tmp_path / "shard").write_bytes(FILE)
    dataset = arrow_ops.dataset(tmp_path, read_mode=read_mode)
    (tmp_path / "shard").write_bytes(FILE[:100])
    with pytest.raises(tf.errors.DataLossError, match="shard: truncated or replaced since"):
        rows_of(dataset)


def test_ignore_errors_skips_only_the_damaged_batch(tmp_path):
    (tmp_path / "a").write_bytes(DAMAGE["offsets out of order"][0])
    (tmp_path / "b").write_bytes(FILE)
    assert ids_of(arrow_ops.dataset(tmp_path).ignore_errors()) == list(range(777))


@pytest.mark.parametrize("codec", ["lz4", "zstd"])
@pytest.mark.parametrize(
    ("claimed", "error", "cause"),
    [
        (2**40, tf.errors.ResourceExhaustedError, "compression bomb"),
        (777 * 8 + 1, tf.errors.DataLossError, "claims 6217 bytes, not 6216"),
        (777 * 8 - 8, tf.errors.DataLossError, "corrupt (LZ4|Zstd) data"),
    ],
)
def test_a_compressed_buffer_that_lies(tmp_path, codec, claimed, error, cause):
    data = swapped(ipc_bytes(TABLE, compression=codec), int64(777 * 8), int64(claimed))
    (tmp_path / "shard").write_bytes(data)
    with pytest.raises(error, match=f"shard: .*{cause}"):
        rows_of(arrow_ops.dataset(tmp_path))


@pytest.mark.parametrize(
    "column",
    [
        pa.DictionaryArray.from_arrays(np.zeros(100_000, np.int8), [bytes(100_000)]),
        pa.RunEndEncodedArray.from_arrays([2**31 - 1], [1]),
    ],
    ids=["dictionary", "run ends"],
)
def test_an_encoding_cannot_be_a_bomb(tmp_path, column):
    path = write_ipc(tmp_path / "shard", pa.table({"x": column}))
    with pytest.raises(tf.errors.ResourceExhaustedError, match="shard: column 'x': .* the limit"):
        rows_of(arrow_ops.dataset(path))


def test_an_index_outside_its_dictionary(tmp_path):
    column = pa.DictionaryArray.from_arrays([0, 5], ["a"], safe=False)
    with pytest.raises(tf.errors.DataLossError, match="index 5 of a dictionary of 1"):
        rows_of(arrow_ops.dataset(write_ipc(tmp_path / "shard", pa.table({"x": column}))))


def test_deep_nesting(tmp_path):
    kind = pa.int8()
    for _ in range(40):
        kind = pa.list_(kind)
    table = pa.table({"x": pa.array([[]], kind)})
    with pytest.raises(tf.errors.ResourceExhaustedError, match="deep: .*limit of 32"):
        arrow_ops.dataset(write_ipc(tmp_path / "deep", table))
    with pytest.raises(ValueError, match="limit of 32"):
        arrow_ops.dataset(table)


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ({"id": pa.array([1], pa.timestamp("s"))}, r"b: column 'id' is timestamp\[s\], but int64"),
        ({"key": [1]}, "b: it has no values of 'id', .*fill_nulls"),
        ({"id": [1], "key": [1]}, "a: it has no values of 'key', .*fill_nulls"),
    ],
)
def test_shards_whose_schemas_differ(tmp_path, other, cause):
    write_ipc(tmp_path / "a", pa.table({"id": [1]}))
    write_ipc(tmp_path / "b", pa.table(other))
    with pytest.raises(tf.errors.InvalidArgumentError, match=f"/{cause}"):
        arrow_ops.dataset(tmp_path)


def test_tensors_of_one_size_and_different_shapes_differ(tmp_path):
    arrow_ops.write_dataset({"x": np.zeros((1, 2, 3))}, tmp_path / "a")
    arrow_ops.write_dataset({"x": np.zeros((1, 3, 2))}, tmp_path / "b")
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"shape=\[3,2\]\]>, but"):
        arrow_ops.dataset(tmp_path)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("*.arrow", "no file matches"), ("absent", "No such file"), ("", "holds no data files")],
)
def test_nothing_to_read(tmp_path, name, cause):
    with pytest.raises(tf.errors.NotFoundError, match=f"{tmp_path}.*{cause}"):
        arrow_ops.dataset(tmp_path / name)


def test_flipped_bytes_give_tensors_or_an_error():
    data = ipc_bytes(EVERY_TYPE)
    decode = tf.function(lambda each: arrow_ops.decode_record_batch(each, EVERY_TYPE.schema))
    draw = random.Random(0)
    decoded = 0
    for _ in range(300):
        damaged = bytearray(data)
        damaged[draw.randrange(len(data))] = draw.choice([0x7F, 0x80, 0xFF])
        try:
            decode(tf.constant(bytes(damaged)))
            decoded += 1
        except tf.errors.OpError as error:
            assert not isinstance(error, tf.errors.InternalError)
    assert 0 < decoded < 300


def test_a_parquet_dictionary_cannot_be_a_bomb(tmp_path):
    column = pa.DictionaryArray.from_arrays(np.zeros(50_000, np.int32), ["x" * 20_000])
    pq.write_table(pa.table({"x": column}), tmp_path / "shard", store_schema=False)
    with pytest.raises(tf.errors.ResourceExhaustedError, match="shard: column 'x': .* the limit"):
        arrow_ops.dataset(tmp_path).get_single_element()


def test_a_shard_that_is_replaced_by_one_of_its_size(tmp_path):
    (path,) = arrow_ops.write_dataset({"id": [1]}, tmp_path)
    os.utime(path, (0, 0))
    dataset = arrow_ops.dataset(tmp_path)
    arrow_ops.write_dataset({"id": [2]}, tmp_path, overwrite=True)
    with pytest.raises(tf.errors.FailedPreconditionError, match="replaced since"):
        ids_of(dataset)
