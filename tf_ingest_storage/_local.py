"""Local disks and mounted filesystems. pyarrow.fs can neither sync nor replace atomically."""

import contextlib
import errno
import os
import shutil
from collections.abc import Iterator
from stat import S_ISDIR
from typing import BinaryIO

from tf_ingest_storage._store import Entry, Output, Ranges, temporary_beside

_WRITE_BYTES = 4 << 20  # The page cache keeps large writes in large pages, which map faster.
_NO_LINKS = (errno.EPERM, errno.ENOTSUP, errno.ENOSYS)  # From FAT, and from mounts of buckets.


def stat(path: str) -> Entry:
    found = os.stat(path)
    return Entry(
        path, S_ISDIR(found.st_mode), found.st_size, found.st_mtime_ns, str(found.st_mtime_ns)
    )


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
    with open(path, "xb", buffering=_WRITE_BYTES) as file:
        try:
            yield file
            file.flush()
            os.fsync(file.fileno())  # Or a crash could keep the name and lose the bytes.
        except BaseException:
            with contextlib.suppress(OSError):
                os.unlink(path)
            raise
    _sync_name(path)


def _sync_name(path: str) -> None:
    with contextlib.suppress(OSError):  # Not every filesystem syncs a folder.
        folder = os.open(os.path.dirname(path), os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


@contextlib.contextmanager
def replacing(path: str) -> Iterator[Output]:
    if os.path.exists(path) and not os.path.isfile(path):  # A pipe or a device must stay one.
        with open(path, "wb") as device:
            yield device
        return
    path = os.path.realpath(path)
    if not os.path.isdir(os.path.dirname(path)):
        raise FileNotFoundError(f"cannot write {path}: its folder does not exist")
    with _scratch_beside(path) as temporary:
        with writing(temporary) as file:
            with contextlib.suppress(FileNotFoundError):
                shutil.copymode(path, temporary)
            yield file
        os.replace(temporary, path)
    _sync_name(path)


@contextlib.contextmanager
def _scratch_beside(path: str) -> Iterator[str]:
    temporary = temporary_beside(path)
    try:
        yield temporary
    finally:
        with contextlib.suppress(OSError):
            os.unlink(temporary)


def _link(source: str, target: str) -> bool:
    try:
        os.link(source, target)
    except OSError as error:
        if error.errno not in _NO_LINKS:
            raise
        return False
    return True


def create(path: str, data: bytes) -> None:
    """A link is atomic on NFS too, and needs no lock that a dead process could keep."""
    with _scratch_beside(path) as temporary:
        with writing(temporary) as file:
            file.write(data)
        if not _link(temporary, path):
            if os.path.lexists(path):
                raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), path)
            os.rename(temporary, path)
    _sync_name(path)


def creates_exclusively(folder: str) -> bool:
    with _scratch_beside(f"{folder}/") as first, _scratch_beside(first) as second:
        open(first, "xb").close()
        return _link(first, second)


def make_directories(folder: str) -> None:
    os.makedirs(folder, exist_ok=True)


def remove(path: str) -> None:
    os.remove(path)
