"""Local disks and mounted filesystems. pyarrow.fs can neither sync nor replace atomically."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from stat import S_ISDIR
from typing import BinaryIO

from tf_ingest_storage._store import Entry, Output, Ranges, temporary_beside


def stat(path: str) -> Entry:
    found = os.stat(path)
    return Entry(path, S_ISDIR(found.st_mode), found.st_size, found.st_mtime_ns)


def list_folder(folder: str) -> list[Entry]:
    entries = []
    for name in os.listdir(folder):
        path = os.path.join(folder, name)
        try:
            entries.append(stat(path))
        except OSError as error:
            if os.path.islink(path):  # It leads nowhere. Whoever reads it learns why.
                entries.append(Entry(path, False, 0, 0))
            elif not isinstance(error, FileNotFoundError):
                raise
    return entries


def open_file(path: str) -> BinaryIO:
    return open(path, "rb")


@contextlib.contextmanager
def open_ranges(path: str) -> Iterator[Ranges]:
    with open(path, "rb", buffering=0) as file:
        size = os.fstat(file.fileno()).st_size
        yield Ranges(size, lambda offset, space: os.preadv(file.fileno(), [space], offset))


@contextlib.contextmanager
def writing(path: str) -> Iterator[Output]:
    with open(path, "xb") as file:
        try:
            yield file
            file.flush()
            os.fsync(file.fileno())  # Or a crash could keep the name and lose the bytes.
        except BaseException:
            with contextlib.suppress(OSError):
                os.unlink(path)
            raise


@contextlib.contextmanager
def replacing(path: str) -> Iterator[Output]:
    if os.path.exists(path) and not os.path.isfile(path):  # A pipe or a device must stay one.
        with open(path, "wb") as device:
            yield device
        return
    path = os.path.realpath(path)
    if not os.path.isdir(os.path.dirname(path)):
        raise FileNotFoundError(f"cannot write {path}: its folder does not exist")
    temporary = temporary_beside(path)
    with writing(temporary) as file:
        with contextlib.suppress(FileNotFoundError):
            shutil.copymode(path, temporary)
        yield file
    try:
        os.replace(temporary, path)
    except BaseException:
        with contextlib.suppress(OSError):
            os.unlink(temporary)
        raise


def make_directories(folder: str) -> None:
    os.makedirs(folder, exist_ok=True)


def remove(path: str) -> None:
    os.remove(path)
