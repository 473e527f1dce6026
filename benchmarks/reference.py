"""The S3 that every benchmark measures against: MinIO behind the reference link."""

import contextlib
from collections.abc import Iterator

from benchmarks.processes import environment
from tools.link import REFERENCE, Link
from tools.servers import Minio


@contextlib.contextmanager
def reference_s3(bucket: str, *, tls: bool = False) -> Iterator[tuple[Minio, Link]]:
    """Makes the bucket, and points the environment at the link."""
    with (
        # From the page cache, so that the link is the limit and not this machine's disk.
        Minio(tls=tls, settings={"MINIO_API_ODIRECT": "off"}) as minio,
        Link(minio.endpoint, REFERENCE) as link,
        environment(minio.environ(link.endpoint)),
    ):
        minio.client().create_bucket(Bucket=bucket)
        yield minio, link
