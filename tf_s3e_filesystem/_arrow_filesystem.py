"""The entry point of the pyarrow filesystem, which keeps pyarrow out of a plain import."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pyarrow.fs


def arrow_filesystem() -> "pyarrow.fs.FileSystem":
    """A pyarrow filesystem on the prefetcher. Paths are `bucket/key`; it needs no TensorFlow.

    For Parquet it reads the footer, learns which columns are being read, and fetches them for the
    row groups to come.

    Example:
        table = pyarrow.parquet.read_table(
            "my-bucket/clicks.parquet", columns=["user", "item"], filesystem=s3e.arrow_filesystem()
        )
    """
    from tf_ingest import _pyarrow  # noqa: F401

    # isort: split
    import pyarrow.fs

    from tf_s3e_filesystem._arrow_handler import Handler

    return pyarrow.fs.PyFileSystem(Handler())
