"""A changed byte in a shard is an error that names it, whatever part of the shard is read."""

import errno
import os
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
import tensorflow as tf

import tf_arrow_ops as arrow_ops
from tests.arrow.reading import ids_of, rows_of
from tf_arrow_ops._library import binding

FIXTURE = Path(__file__).parent / "fixtures" / "shard-v2.arrow"
ROWS = 256
NOISE = np.random.default_rng(0).integers(0, 256, (ROWS, 16384), np.uint8)


def flip(path, offset):
    """Keeps the size and the time of modification, as a failing disk does."""
    before = os.stat(path)
    with open(path, "r+b") as file:
        byte = os.pread(file.fileno(), 1, offset)[0]
        os.pwrite(file.fileno(), bytes([byte ^ 1 << offset % 8]), offset)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def flip_in_row(path, row):
    flip(path, Path(path).read_bytes().index(NOISE[row].tobytes()) + 8000)


@pytest.fixture
def shard(tmp_path):
    data = {"id": np.arange(ROWS), "x": NOISE}
    return arrow_ops.write_dataset(data, tmp_path, rows_per_batch=64)[0]


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    return crc ^ 0xFFFFFFFF


def test_a_shard_of_version_2_opens():
    assert pa.ipc.open_file(FIXTURE).metadata[b"tf_ingest.shard_version"] == b"2"
    assert binding.verify_file(binding.FileVersion(str(FIXTURE)))
    assert rows_of(arrow_ops.dataset(FIXTURE)) == rows_of(
        arrow_ops.dataset(FIXTURE.with_name("shard-v1.arrow"))
    )


def test_the_checksums_are_those_of_the_format_s_page(tmp_path):
    (path,) = arrow_ops.write_dataset({"x": NOISE[0, :13000]}, tmp_path)
    data = Path(path).read_bytes()
    ((start, metadata, size, _),) = binding.index_file(binding.FileVersion(path)).batches.tolist()
    body, seal = start + metadata, crc32c(data[:start])
    expected = [
        crc32c(data[at : min(at + 4096, body + size)]) for at in range(body, body + size, 4096)
    ]
    expected.append(crc32c(data[start : body - 4]) ^ seal)
    assert np.frombuffer(data[body - 20 : body], "<u4").tolist() == expected
    footer = data[-10 - int.from_bytes(data[-10:-6], "little") : -10]
    assert footer[-8:-4] == b"TFIC"
    assert np.frombuffer(footer[-12:], "<u4")[::2].tolist() == [seal, crc32c(footer[:-4])]


def test_no_byte_of_a_shard_can_change_unseen(tmp_path):
    path = shutil.copy(FIXTURE, str(tmp_path / "shard"))
    for offset in range(os.path.getsize(path)):
        flip(path, offset)
        with pytest.raises(OSError, match=f"{path}: ") as raised:
            binding.verify_file(binding.FileVersion(path))
        assert raised.value.errno == errno.EIO, offset
        flip(path, offset)


@pytest.mark.parametrize("read_mode", ["mmap", "pread"])
@pytest.mark.parametrize("options", [{}, {"shuffle": True, "shuffle_buffer": 32, "seed": 0}])
def test_a_bit_that_flips_after_an_epoch(shard, read_mode, options):
    dataset = arrow_ops.dataset(
        os.path.dirname(shard), batch_size=8, read_mode=read_mode, **options
    )
    assert sorted(ids_of(dataset)) == list(range(ROWS))
    flip_in_row(shard, 100)
    with pytest.raises(tf.errors.DataLossError, match=f"{shard}: damaged"):
        ids_of(dataset)


def test_only_the_rows_of_a_damaged_block_are_unreadable(shard):
    flip_in_row(shard, 100)
    assert ids_of(arrow_ops.dataset(shard, columns="id")) == list(range(ROWS))
    read = ids_of(arrow_ops.dataset(shard, batch_size=1).ignore_errors())
    assert read == [row for row in range(ROWS) if row != 100]


@pytest.mark.parametrize("compression", [None, "zstd"])
def test_a_flipped_bit_on_s3(minio, bucket, compression):
    data = {"id": np.arange(ROWS), "x": NOISE}
    (path,) = arrow_ops.write_dataset(data, f"s3://{bucket}", compression=compression)
    key = {"Bucket": bucket, "Key": path.rpartition("/")[2]}
    stored = bytearray(minio.client().get_object(**key)["Body"].read())
    stored[len(stored) // 2] ^= 1
    minio.client().put_object(**key, Body=bytes(stored))
    dataset = arrow_ops.dataset(f"s3://{bucket}", batch_size=8, shuffle=True, shuffle_buffer=32)
    with pytest.raises(tf.errors.DataLossError, match=f"{path}: damaged"):
        ids_of(dataset)


def test_a_batch_as_a_string_is_checked_too():
    data = bytearray(FIXTURE.read_bytes())
    data[data.index(bytes(range(12)))] ^= 1
    with pytest.raises(tf.errors.DataLossError, match="checksum"):
        arrow_ops.decode_record_batch(data, pa.ipc.open_file(FIXTURE).schema)
