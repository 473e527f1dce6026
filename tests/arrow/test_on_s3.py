"""Shards on MinIO, with the link counting what is fetched."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tensorflow as tf

import tf_arrow_ops as arrow_ops
from tests.arrow.reading import ids_of, ipc_bytes
from tools.link import Fault

ROWS = 40_000
COLUMN_BYTES = 8 * ROWS
NOISE = np.random.default_rng(0).random((9, ROWS))
TABLE = pa.table({"id": np.arange(ROWS), **{f"x{i}": column for i, column in enumerate(NOISE)}})


@pytest.mark.parametrize("form", ["shards", "file", "stream", "parquet"])
def test_only_chosen_columns_are_fetched(form, minio, bucket, link):
    if form == "shards":
        arrow_ops.write_dataset(TABLE, f"s3://{bucket}/d", rows_per_batch=5000, shard_bytes="1MiB")
    else:
        sink = pa.BufferOutputStream()
        if form == "parquet":
            pq.write_table(TABLE, sink, row_group_size=5000, use_dictionary=False)
        else:
            sink.write(ipc_bytes(TABLE, new=getattr(pa.ipc, f"new_{form}"), rows=5000))
        minio.client().put_object(Bucket=bucket, Key="d/data", Body=sink.getvalue().to_pybytes())
    link.clear_requests()
    dataset = arrow_ops.dataset(f"s3://{bucket}/d/", columns=["id", "x5"], batch_size=ROWS)
    batch = dataset.get_single_element()
    np.testing.assert_array_equal(batch["id"], np.arange(ROWS))
    np.testing.assert_array_equal(batch["x5"], NOISE[5])
    assert COLUMN_BYTES < link.bytes_down("GET") < 2.5 * COLUMN_BYTES


def test_workers_together_fetch_each_byte_once(bucket, link):
    arrow_ops.write_dataset(TABLE, f"s3://{bucket}/d", rows_per_batch=2000, shard_bytes="2MiB")
    options = {"batch_size": 1500, "shuffle": True, "shuffle_buffer": 6000, "seed": 0}
    workers = [arrow_ops.dataset(f"s3e://{bucket}/d/*", shard=(i, 2), **options) for i in range(2)]
    link.clear_requests()
    assert sorted(row for worker in workers for row in ids_of(worker)) == list(range(ROWS))
    assert 10 * COLUMN_BYTES < link.bytes_down("GET") < 10.1 * COLUMN_BYTES


def test_faults_are_retried_or_named(minio, bucket, link):
    (path,) = arrow_ops.write_dataset(TABLE[:5000], f"s3://{bucket}")
    dataset = arrow_ops.dataset(f"s3://{bucket}")
    link.inject(Fault("cut", method="GET", after_bytes=1000), Fault("status", status=503))
    assert ids_of(dataset) == list(range(5000))

    key = path.rpartition("/")[2]
    half = minio.client().get_object(Bucket=bucket, Key=key)["Body"].read()[:9999]
    minio.client().put_object(Bucket=bucket, Key=key, Body=half)
    with pytest.raises(tf.errors.FailedPreconditionError, match=f"{path}: replaced since"):
        ids_of(dataset)
    with pytest.raises(tf.errors.DataLossError, match=f"{path}: truncated"):
        arrow_ops.dataset(f"s3://{bucket}")


@pytest.mark.parametrize("name", ["absent", "absent.arrow", "absent/*.arrow"])
def test_a_missing_key(bucket, name):
    with pytest.raises(tf.errors.NotFoundError, match=f"s3://{bucket}/absent"):
        arrow_ops.dataset(f"s3://{bucket}/{name}")


@pytest.mark.parametrize("name", ["d", "d.arrow", "d/*"])
def test_wrong_credentials(bucket, monkeypatch, name):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(
        (tf.errors.PermissionDeniedError, tf.errors.UnauthenticatedError), match=f"s3://{bucket}/d"
    ):
        arrow_ops.dataset(f"s3://{bucket}/{name}")


def test_a_folder_may_be_named_like_a_file(bucket):
    arrow_ops.write_dataset({"id": [1]}, f"s3://{bucket}/sales_2024.parquet")
    assert ids_of(arrow_ops.dataset(f"s3://{bucket}/sales_2024.parquet")) == [1]


@pytest.mark.parametrize(
    "pattern",
    [
        "d/**/*.parquet",
        "d/**",
        "**/y/*",
        "d/**/**/1?.*",
        "d//*.parquet",
        "d/./*//*",
        "d/x=1/../*.*",
    ],
)
def test_a_glob_means_what_it_does_on_a_disk(minio, bucket, tmp_path, pattern):
    keys = ["d/0", "d/10", "d/x=1/1", "d/x=1/11", "d/x=1/y/12", "d/x=1/y/z/13", "e/y/14"]
    for key in keys:
        file = tmp_path / f"{key}.parquet"
        file.parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table({"id": [int(file.stem)]}), file)
        minio.client().upload_file(file, bucket, f"{key}.parquet")
    local, remote = (
        ids_of(arrow_ops.dataset(f"{root}/{pattern}", columns="id"))
        for root in (tmp_path, f"s3://{bucket}")
    )
    assert len(local) > 1
    assert sorted(remote) == sorted(local)


def test_a_url_that_went_through_pathlib_is_not_a_local_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match="pathlib drops one"):
        arrow_ops.write_dataset({"id": [1]}, Path("s3://bucket/d"))
    assert not list(tmp_path.iterdir())
    arrow_ops.write_dataset({"id": [1]}, "./s3:/bucket/d")
    assert ids_of(arrow_ops.dataset("./s3:/bucket/d")) == [1]


def test_a_shuffle_fetches_each_parquet_footer_once(minio, bucket, link, tmp_path):
    files, groups = 100, 4
    pq.write_table(pa.table({"id": range(groups)}), tmp_path / "one", row_group_size=1)
    for i in range(files):
        minio.client().upload_file(tmp_path / "one", bucket, f"part-{i}.parquet")
    shuffled = arrow_ops.dataset(f"s3://{bucket}", shuffle=True, shuffle_buffer=files, seed=0)
    assert len(ids_of(shuffled)) == files * groups
    link.clear_requests()
    assert len(ids_of(shuffled)) == files * groups
    assert len(link.requests("GET")) <= files * groups


def test_a_delta_table_is_refused_under_a_recursive_glob_too(minio, bucket):
    for key in ("d/_delta_log/0.json", "d/part-0.parquet"):
        minio.client().put_object(Bucket=bucket, Key=key, Body=b"x")
    with pytest.raises(ValueError, match="Delta table"):
        arrow_ops.dataset(f"s3://{bucket}/d/**")
