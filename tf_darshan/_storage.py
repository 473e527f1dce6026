"""Lists and opens files on any scheme. Only schemes other than file and S3 import TensorFlow.

Every failure is an OSError, whichever library met it.
"""

from __future__ import annotations

import contextlib
import errno
import os
import stat as file_modes
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, BinaryIO

from tf_ingest import _paths
from tf_ingest._paths import S3_SCHEMES, scheme_of


@dataclass(frozen=True)
class Entry:
    """A file, and what tells one version of it from the next."""

    path: str
    size: int
    mtime_ns: int


def normalize(path: str | os.PathLike[str]) -> str:
    """Returns an absolute local path or a URL, with no trailing slash."""
    return _paths.normalize(path).rstrip("/") or "/"


def stat(path: str) -> Entry:
    """Describes a file. Raises IsADirectoryError for a folder."""
    scheme = scheme_of(path)
    if not scheme:
        found = os.stat(path)
        is_directory, size, mtime = (
            file_modes.S_ISDIR(found.st_mode),
            found.st_size,
            found.st_mtime_ns,
        )
    elif scheme in S3_SCHEMES:
        info = _s3().arrow_filesystem().get_file_info(path.partition("://")[2])
        if info.type.name == "NotFound":
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        is_directory, size, mtime = not info.is_file, info.size, info.mtime_ns or 0
    else:
        with _gfile() as gfile:
            info = gfile.stat(path)
        is_directory, size, mtime = info.is_directory, info.length, info.mtime_nsec
    if is_directory:
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), path)
    return Entry(path, size, mtime)


def walk(directory: str, *, suffix: str = "") -> Iterator[Entry]:
    """Yields the files below a folder whose names end in `suffix`. Links to folders are skipped."""
    scheme = scheme_of(directory)
    if scheme in S3_SCHEMES:
        yield from (e for e in _list_s3(directory, recursive=True) if e.path.endswith(suffix))
        return
    if scheme:
        with _gfile() as gfile:
            gfile.listdir(directory)
            folders = list(gfile.walk(directory))
    else:
        os.scandir(directory).close()  # Walking hides a missing or forbidden top folder.
        folders = list(os.walk(directory))
    for folder, _, names in folders:
        for name in names:
            if name.endswith(suffix):
                with contextlib.suppress(FileNotFoundError, IsADirectoryError):
                    yield stat(os.path.join(folder, name))


def stat_many(paths: Iterable[str]) -> dict[str, Entry]:
    """Describes those of the files that exist. On S3 it lists each folder, and asks no object."""
    wanted = set(paths)
    on_s3 = {path for path in wanted if scheme_of(path) in S3_SCHEMES}

    def in_folder(folder: str) -> list[Entry]:
        with contextlib.suppress(FileNotFoundError):
            return [entry for entry in _list_s3(folder, recursive=False) if entry.path in wanted]
        return []

    def alone(path: str) -> list[Entry]:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError, IsADirectoryError):
            return [stat(path)]
        return []

    with ThreadPoolExecutor(16) as pool:
        listed = list(pool.map(in_folder, {path.rpartition("/")[0] for path in on_s3}))
    return {e.path: e for entries in [*listed, *map(alone, wanted - on_s3)] for e in entries}


@contextlib.contextmanager
def open_file(path: str, mode: str = "rb") -> Iterator[BinaryIO]:
    """Opens a seekable stream; `mode` is "rb" or "wb"."""
    scheme = scheme_of(path)
    if not scheme:
        with open(path, "wb") if mode == "wb" else open(path, "rb") as local:
            yield local
    elif scheme in S3_SCHEMES:
        with _s3().open(path, mode) as remote:
            yield remote
    else:
        with _gfile() as gfile, gfile.GFile(path, mode) as other:
            yield other


def make_directories(path: str) -> None:
    """Creates a folder and its parents. S3 needs none."""
    scheme = scheme_of(path)
    if not scheme:
        os.makedirs(path, exist_ok=True)
    elif scheme not in S3_SCHEMES:
        with _gfile() as gfile:
            gfile.makedirs(path)


def _list_s3(directory: str, *, recursive: bool) -> list[Entry]:
    from pyarrow.fs import FileSelector

    scheme, _, prefix = directory.partition("://")
    found = _s3().arrow_filesystem().get_file_info(FileSelector(prefix, recursive=recursive))
    return [Entry(f"{scheme}://{i.path}", i.size, i.mtime_ns or 0) for i in found if i.is_file]


def _s3() -> Any:
    import tf_s3e_filesystem

    return tf_s3e_filesystem


@contextlib.contextmanager
def _gfile() -> Iterator[Any]:
    import tensorflow as tf

    try:
        yield tf.io.gfile
    except tf.errors.NotFoundError as error:
        raise FileNotFoundError(error.message) from error
    except tf.errors.OpError as error:
        raise OSError(error.message) from error
