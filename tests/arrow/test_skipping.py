"""`on_error="skip"`, and `ignore_errors`."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tensorflow as tf

import tf_arrow_ops as arrow_ops
from tests.arrow.reading import batches_of, ids_of
from tools.link import Fault

ROWS = 8000
STORED = 200
SOUND = [*range(3000), *range(3200, ROWS)]


def damaged(folder, *first_rows):
    (path,) = arrow_ops.write_dataset({"id": np.arange(ROWS)}, folder, rows_per_batch=STORED)
    data = bytearray(Path(path).read_bytes())
    for row in first_rows:
        data[data.index(np.arange(row, row + STORED).tobytes()) + 1] ^= 1
    Path(path).write_bytes(data)
    return folder


@pytest.mark.parametrize("shuffle", [False, True])
def test_only_the_damaged_rows_are_lost_and_the_place_is_logged_once(tmp_path, caplog, shuffle):
    data = arrow_ops.dataset(
        damaged(tmp_path, 3000), batch_size=64, shuffle=shuffle, on_error="skip"
    )
    assert len(data) == ROWS // 64
    for _ in range(2):
        batches = batches_of(data)
        assert all(batches)
        assert sorted(row for batch in batches for row in batch) == SOUND
    assert caplog.text.count(str(tmp_path)) == 1


@pytest.mark.parametrize("shuffle", [False, True])
def test_ignore_errors_loses_only_the_damaged_rows(tmp_path, caplog, shuffle):
    data = arrow_ops.dataset(damaged(tmp_path, 3000), batch_size=64, shuffle=shuffle, seed=0)
    with pytest.raises(tf.errors.DataLossError):
        ids_of(data)
    assert sorted(ids_of(data.map(lambda batch: batch).ignore_errors())) == SOUND
    assert "Skipping" not in caplog.text  # A job that stops at the error skips nothing.


@pytest.mark.parametrize("drop_remainder", [False, True])
def test_workers_stay_in_step(tmp_path, drop_remainder):
    options = {"batch_size": 5, "equal_steps": True, "drop_remainder": drop_remainder}
    damaged(tmp_path, 3000)
    shares = [
        batches_of(arrow_ops.dataset(tmp_path, shard=(i, 4), on_error="skip", **options))
        for i in range(4)
    ]
    assert [len(share) for share in shares] == [400] * 4
    assert min(len(batch) for share in shares for batch in share) >= (5 if drop_remainder else 1)
    assert sorted({row for share in shares for batch in share for row in batch}) == SOUND


def test_it_stops_when_too_much_is_lost(tmp_path):
    data = arrow_ops.dataset(damaged(tmp_path, 0, 1000, 2000), batch_size=64, on_error="skip")
    with pytest.raises(tf.errors.DataLossError, match="of 8000 rows cannot be read.* allows 400"):
        ids_of(data)


def test_a_file_that_does_not_open_is_left_out(tmp_path, caplog):
    paths = [tmp_path / f"{number}.parquet" for number in range(4)]
    for number, path in enumerate(paths):
        pq.write_table(pa.table({"id": [number]}), path)
    paths[1].write_bytes(paths[1].read_bytes()[:-9])
    for _ in range(2):
        assert ids_of(arrow_ops.dataset(tmp_path, on_error="skip")) == [0, 2, 3]
    assert caplog.text.count("1.parquet") == 1
    paths[2].write_bytes(b"")
    with pytest.raises(tf.errors.DataLossError, match="allows 5%"):
        arrow_ops.dataset(tmp_path, on_error="skip")
    with pytest.raises(tf.errors.DataLossError, match="allows 33%"):
        arrow_ops.dataset(paths[:2], on_error="skip")


def test_a_denial_is_not_skipped(bucket, link):
    arrow_ops.write_dataset({"id": np.arange(ROWS)}, f"s3://{bucket}/d")
    data = arrow_ops.dataset(f"s3://{bucket}/d", on_error="skip")
    link.inject(Fault("status", status=403, code="AccessDenied", times=None))
    with pytest.raises(tf.errors.PermissionDeniedError):
        ids_of(data)
