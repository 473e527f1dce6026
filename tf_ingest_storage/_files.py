"""Operations on one file or folder, each handed to the store that the path names."""

import contextlib
import importlib
import os
from contextlib import AbstractContextManager
from typing import BinaryIO, cast

from tf_ingest import _paths
from tf_ingest_storage._store import Entry, Output, Ranges, Store


def is_local(path: str) -> bool:
    return not _paths.scheme_of(path)


def is_s3(path: str) -> bool:
    return _paths.scheme_of(path) in _paths.S3_SCHEMES


def store_of(path: str) -> Store:
    """Imported when first used, so that a local path loads no library."""
    name = "_local" if is_local(path) else "_s3" if is_s3(path) else "_gfile"
    return cast(Store, importlib.import_module(f"tf_ingest_storage.{name}"))


def normalize(path: str | bytes | os.PathLike[str]) -> str:
    """What the other functions take: an absolute local path or a URL, with no closing slash."""
    if not os.fsdecode(path).removeprefix("file://"):
        raise _paths.PathError("the path is empty")
    text = _paths.normalize(path)
    return text if text.endswith("://") else text.rstrip("/") or "/"


def join(folder: str, name: str) -> str:
    return folder + name if folder.endswith("/") else f"{folder}/{name}"


def stat(path: str) -> Entry:
    return store_of(path).stat(path)


def find(path: str) -> Entry | None:
    """`stat`, or None if nothing is there. Any other failure is raised."""
    with contextlib.suppress(FileNotFoundError, NotADirectoryError):
        return stat(path)
    return None


def list_folder(folder: str) -> list[Entry]:
    """Its files and folders, by name. Raises FileNotFoundError or NotADirectoryError.

    A link counts as what it leads to, or as an empty file if it is broken.
    """
    return sorted(store_of(folder).list_folder(folder))


def open_file(path: str) -> AbstractContextManager[BinaryIO]:
    """A seekable stream, which may read ahead."""
    return store_of(path).open_file(path)


def open_ranges(path: str) -> AbstractContextManager[Ranges]:
    return store_of(path).open_ranges(path)


def read(path: str, size: int = -1) -> bytes:
    with open_file(path) as file:
        return file.read(size)


def writing(path: str) -> AbstractContextManager[Output]:
    """A new file, under a name that nobody else uses. It is durable when the block ends.

    A block that raises leaves nothing. A process that is killed may leave a part.
    """
    return store_of(path).writing(path)


def replacing(path: str) -> AbstractContextManager[Output]:
    """Like `writing`, but readers see the old file or the whole new one."""
    return store_of(path).replacing(path)


def create(path: str, data: bytes) -> None:
    """Makes a whole, durable file appear at once, or raises FileExistsError.

    After any other error, and rarely after that one, the file may be this call's all the same.
    """
    store_of(path).create(path, data)


def creates_exclusively(folder: str) -> bool:
    """Whether of several calls of `create` at the same moment only one succeeds. It tries."""
    return store_of(folder).creates_exclusively(folder)


def make_directories(folder: str) -> None:
    """Makes a folder and its parents ready for files. On S3 that takes nothing."""
    store_of(folder).make_directories(folder)


def remove(path: str) -> None:
    """Deletes a file, if it is there."""
    with contextlib.suppress(FileNotFoundError):
        store_of(path).remove(path)
