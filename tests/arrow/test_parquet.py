"""Parquet's two decoders, its page CRCs, and the sizes by which a shuffle bounds its memory."""

import io
import os
import time

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
import tensorflow as tf
from pyarrow import feather

import tf_arrow_ops as arrow_ops
from tests.arrow import parquet_pages_fuzzer
from tests.arrow.reading import rows_of
from tf_arrow_ops._sources import parquet_pages
from tf_arrow_ops._sources.parquet import ParquetSource
from tf_arrow_ops._sources.parts import open_parts
from tf_arrow_ops._sources.planning import plan_parts
from tools.link import Fault

WORDS = ["", None, "longer than the twelve bytes of a view", "é"] * 25
FLAT = pa.table(
    {
        "id": range(100),
        "^a.*$": pa.array([2**64 - 1, None] * 50, pa.uint64()),
        "*": pa.array([float("inf"), -0.0] * 50, pa.float32()),
        "flag": [True, None] * 50,
        "word": WORDS,
        "bytes": pa.array(WORDS, pa.large_binary()),
    }
)


def stored(table, **options):
    sink = io.BytesIO()
    pq.write_table(table, sink, **options)
    return sink.getvalue()


@pytest.fixture(params=["local", "s3"])
def put(request, tmp_path):
    def write(data):
        if request.param == "local":
            (tmp_path / "data [1]").write_bytes(data)
            return tmp_path / "data [1]"
        bucket = request.getfixturevalue("bucket")
        request.getfixturevalue("minio").client().put_object(Bucket=bucket, Key="data", Body=data)
        return f"s3://{bucket}/data"

    return write


@pytest.mark.parametrize(
    "options",
    [{}, {"write_page_checksum": True, "data_page_version": "2.0", "compression": "zstd"}],
    ids=["plain", "crcs"],
)
def test_polars_decodes_flat_columns(put, options, monkeypatch):
    monkeypatch.delattr(ParquetSource, "_by_pyarrow")
    tensors = pa.FixedShapeTensorArray.from_numpy_ndarray(np.ones((100, 2)))
    path = put(stored(FLAT.append_column("tensor", tensors), row_group_size=30, **options))
    (part,) = open_parts(path)
    assert pa.concat_tables(part.tables(FLAT.schema)).equals(FLAT)


def test_rows_are_picked_from_flat_and_nested_columns(put):
    table = FLAT.append_column("words", pa.array([[word] for word in WORDS]))
    path = put(stored(table, row_group_size=30))
    options = {"columns": ["word", "words"], "fill_nulls": "?", "batch_size": 3}
    words = [b"?", WORDS[2].encode(), "é".encode()]
    assert rows_of(arrow_ops.dataset(path, filter=pc.field("id").isin([1, 2, 99]), **options)) == {
        "word": words,
        "words": [[word] for word in words],
    }


def test_text_that_is_not_utf8_is_read_as_it_is(tmp_path):
    pq.write_table(pa.table({"x": pa.array([b"caf\xe9"]).view(pa.string())}), tmp_path / "0")
    assert rows_of(arrow_ops.dataset(tmp_path)) == {"x": [b"caf\xe9"]}


@pytest.mark.parametrize("column", [[b"first", b"value"], [[b"first"], [b"value"]]], ids=str)
def test_a_flipped_bit_fails_its_pages_crc(put, column):
    options = {"compression": "none", "write_statistics": False, "use_dictionary": False}
    data = stored(pa.table({"x": column}), write_page_checksum=True, **options)
    with pytest.raises(tf.errors.DataLossError, match="data.*: .*CRC"):
        rows_of(arrow_ops.dataset(put(data.replace(b"value", b"valud"))))


def test_the_walk_over_pages_sees_damage_in_the_last():
    for chunk in parquet_pages_fuzzer.chunks():
        assert parquet_pages.has_crc(chunk) and parquet_pages.is_sound(chunk)
        assert not parquet_pages.is_sound(chunk[:-1] + bytes([chunk[-1] ^ 1]))
        assert not parquet_pages.is_sound(chunk[:-1])


@pytest.mark.parametrize("plain_footer", [True, False])
def test_an_encrypted_file_is_refused_as_such(tmp_path, plain_footer):
    from pyarrow.parquet import encryption

    class Keys(encryption.KmsClient):
        def wrap_key(self, key, name):
            return key.hex()

    setting = encryption.EncryptionConfiguration(
        "footer", column_keys={"key": ["id"]}, plaintext_footer=plain_footer, double_wrapping=False
    )
    factory = encryption.CryptoFactory(lambda _: Keys())
    properties = factory.file_encryption_properties(encryption.KmsConnectionConfig(), setting)
    pq.write_table(FLAT, tmp_path / "shard", encryption_properties=properties)
    with pytest.raises(tf.errors.OpError, match="shard: encrypted Parquet"):
        arrow_ops.dataset(tmp_path)


@pytest.mark.parametrize("form", ["plain", "prefixes", "arrow"])
def test_compressed_text_counts_at_its_size_in_memory(tmp_path, form):
    table, path = pa.table({"text": [f"{i:>1000}" for i in range(4000)]}), tmp_path / "0"
    if form == "arrow":
        feather.write_feather(table, path, compression="zstd", chunksize=1000)
    else:
        encoding = "PLAIN" if form == "plain" else "DELTA_BYTE_ARRAY"
        options = {"compression": "zstd", "use_dictionary": False, "column_encoding": encoding}
        pq.write_table(table, path, 1000, **options)
    assert path.stat().st_size < 100_000
    (plan,) = plan_parts(open_parts(path), table.schema)
    assert plan.sizes.tolist() == pytest.approx([1e6] * 4, rel=0.5)


def test_strings_that_share_prefixes_cannot_be_a_bomb(tmp_path):
    same = pa.chunked_array([pa.array([b"x" * 200_000] * 100)] * 50)
    options = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}
    pq.write_table(pa.table({"x": same}), tmp_path / "0", write_statistics=False, **options)
    with pytest.raises(tf.errors.ResourceExhaustedError, match="compression bomb"):
        rows_of(arrow_ops.dataset(tmp_path, batch_size=1).take(1))


def test_damage_that_shows_while_planning_can_be_left_out(tmp_path):
    table = pa.table({"id": range(4)})
    shards = arrow_ops.write_dataset(table, tmp_path / "a", rows_per_batch=1, shard_bytes=1)
    os.remove(shards[0])
    os.truncate(shards[1], 9)
    (tmp_path / "b").touch()
    (tmp_path / "c").write_bytes(b"PAR1" + b"\xff" * 8 + stored(table, row_group_size=2)[12:])
    lost = []
    parts = open_parts(tmp_path, pc.field("id") >= 0, on_damage=lambda *loss: lost.append(loss))
    assert [plan.rows.tolist() for plan in plan_parts(parts, table.schema)] == [[1], [1], [0, 2]]
    assert [path for path, _, _ in lost] == [*shards[:2], f"{tmp_path}/b", f"{tmp_path}/c"]
    assert all(size > 100 for _, size, _ in lost)
    with pytest.raises(OSError, match="b: truncated"):
        open_parts(tmp_path / "b", on_damage=print)


INTERRUPTED = """
import signal, sys, threading, time
signal.signal(signal.SIGINT, signal.default_int_handler)
import tf_arrow_ops as arrow_ops

def seconds_to_stop(work):
    main = threading.main_thread().ident
    threading.Timer(2, signal.pthread_kill, [main, signal.SIGINT]).start()
    start = time.monotonic()
    try:
        work()
    except KeyboardInterrupt:
        print(time.monotonic() - start - 2)

local, slow_footers, slow_rows = sys.argv[1:]
list(arrow_ops.dataset(local))
seconds_to_stop(lambda: threading.Event().wait(20))
seconds_to_stop(lambda: arrow_ops.dataset(slow_footers))
batches = arrow_ops.dataset(slow_rows)
seconds_to_stop(lambda: list(batches))
print(time.time())
"""


def test_ctrl_c_ends_each_wait(minio, bucket, link, tmp_path, run_python):
    data = stored(pa.table({"id": np.arange(50_000)}))
    (tmp_path / "local").write_bytes(data)
    for key in ("footers/0", "footers/1", "rows/0", "rows/1"):
        minio.client().put_object(Bucket=bucket, Key=key, Body=data)
    silent = {"method": "GET", "seconds": 25, "times": None}
    link.inject(
        Fault("delay", target="/footers/", **silent),
        Fault("delay", target="/rows/", header="range: bytes=[04]-", **silent),
    )
    urls = [f"s3://{bucket}/{name}" for name in ("footers", "rows")]
    result = run_python(INTERRUPTED, tmp_path / "local", *urls, env={"S3E_RETRY_TIMEOUT": "300"})
    *waits, last_line_at = map(float, result.stdout.split())
    assert len(waits) == 3 and max(waits) < 2
    assert time.time() - last_line_at < 20  # No thread holds up the exit.
