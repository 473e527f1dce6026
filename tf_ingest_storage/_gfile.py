"""Every other scheme, through TensorFlow's filesystems."""

import contextlib
import errno
import os
from collections.abc import Iterator
from typing import Any, BinaryIO

from tf_ingest._paths import scheme_of
from tf_ingest._status import Status
from tf_ingest._tensorflow import import_tensorflow
from tf_ingest_storage._store import Entry, Output, Ranges, temporary_beside
from tf_ingest_storage._threads import side_by_side

_READ_BYTES = 16 << 20  # GFile returns new bytes, so this bounds the second copy.


@contextlib.contextmanager
def _gfile(path: str) -> Iterator[Any]:
    tf = import_tensorflow(f"A path on {scheme_of(path)}://")
    try:
        yield tf.io.gfile
    except tf.errors.OpError as error:
        raise Status.of(error).exception() from error


class _Writer:
    def __init__(self, file: Any) -> None:
        self._file = file

    def write(self, data: Any) -> None:
        self._file.write(bytes(data))


def stat(path: str) -> Entry:
    with _gfile(path) as gfile:
        found = gfile.stat(path)
    return Entry(path, found.is_directory, found.length, found.mtime_nsec, str(found.mtime_nsec))


def _stat_if_there(path: str) -> Entry | None:
    with contextlib.suppress(FileNotFoundError):
        return stat(path)
    return None


def list_folder(folder: str) -> list[Entry]:
    if not stat(folder).is_directory:
        raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), folder)
    with _gfile(folder) as gfile:
        names = {name.rstrip("/") for name in gfile.listdir(folder)} - {""}
    found = side_by_side(_stat_if_there, [os.path.join(folder, name) for name in names])
    return [entry for entry in found if entry]


@contextlib.contextmanager
def open_file(path: str) -> Iterator[BinaryIO]:
    with _gfile(path) as gfile, gfile.GFile(path, "rb") as file:
        yield file


@contextlib.contextmanager
def open_ranges(path: str) -> Iterator[Ranges]:
    with open_file(path) as file:

        def read_into(offset: int, space: memoryview) -> int:
            file.seek(offset)
            data = file.read(min(len(space), _READ_BYTES))
            space[: len(data)] = data
            return len(data)

        yield Ranges(stat(path).size, read_into)


@contextlib.contextmanager
def writing(path: str) -> Iterator[Output]:
    try:
        with _gfile(path) as gfile, gfile.GFile(path, "wb") as file:
            file.write(b"")  # GFile creates nothing until it is written to.
            yield _Writer(file)
    except BaseException:
        with contextlib.suppress(OSError):
            remove(path)
        raise


@contextlib.contextmanager
def _renamed_into(path: str, *, overwrite: bool) -> Iterator[Output]:
    temporary = temporary_beside(path)
    with writing(temporary) as file:
        yield file
    try:
        with _gfile(path) as gfile:
            gfile.rename(temporary, path, overwrite=overwrite)
    except BaseException:
        with contextlib.suppress(OSError):
            remove(temporary)
        raise


def replacing(path: str) -> contextlib.AbstractContextManager[Output]:
    return _renamed_into(path, overwrite=True)


def create(path: str, data: bytes) -> None:
    with _renamed_into(path, overwrite=False) as file:
        file.write(data)


def creates_exclusively(folder: str) -> bool:
    """gfile looks for the target and then renames."""
    return False


def make_directories(folder: str) -> None:
    with _gfile(folder) as gfile:
        gfile.makedirs(folder)


def remove(path: str) -> None:
    with _gfile(path) as gfile:
        gfile.remove(path)
