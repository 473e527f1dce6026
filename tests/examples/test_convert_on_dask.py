"""Conversion on Dask's local cluster, from S3 to S3."""

import io
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq

import tf_arrow_ops as arrow_ops
from tests.arrow.reading import ids_of


def test_every_row_arrives_once(minio, bucket):
    for i in range(6):
        pq.write_table(pa.table({"id": range(100 * i, 100 * (i + 1))}), file := io.BytesIO())
        minio.client().put_object(Bucket=bucket, Key=f"in/{i}.parquet", Body=file.getvalue())
    with pq.ParquetWriter(file := io.BytesIO(), pa.schema({"id": pa.int64()})):
        pass  # As Spark leaves for an empty partition.
    minio.client().put_object(Bucket=bucket, Key="in/empty.parquet", Body=file.getvalue())
    folders = [f"s3://{bucket}/in", f"s3://{bucket}/out"]
    subprocess.run([sys.executable, "-m", "examples.convert_on_dask", *folders], check=True)
    assert sorted(ids_of(arrow_ops.dataset(folders[1]))) == list(range(600))
