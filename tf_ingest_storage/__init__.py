"""Files on any scheme, for the other packages of tf-ingest. None of this is public.

This is the one place that chooses among local files, S3 and TensorFlow's filesystems, and only the
last imports TensorFlow. Every failure is an OSError, or a ValueError for a path or a setting that
cannot be right. It is a package of its own because it stands above `tf_s3e_filesystem`, which
stands above `tf_ingest`.
"""

from tf_ingest_storage._files import (
    create,
    creates_exclusively,
    find,
    is_local,
    is_s3,
    join,
    list_folder,
    make_directories,
    normalize,
    open_file,
    open_ranges,
    read,
    remove,
    replacing,
    stat,
    writing,
)
from tf_ingest_storage._searching import WILDCARD, fits, glob, stat_many, walk
from tf_ingest_storage._store import Entry
from tf_ingest_storage._threads import side_by_side

__all__ = [
    "WILDCARD",
    "Entry",
    "create",
    "creates_exclusively",
    "find",
    "fits",
    "glob",
    "is_local",
    "is_s3",
    "join",
    "list_folder",
    "make_directories",
    "normalize",
    "open_file",
    "open_ranges",
    "read",
    "remove",
    "replacing",
    "side_by_side",
    "stat",
    "stat_many",
    "walk",
    "writing",
]
