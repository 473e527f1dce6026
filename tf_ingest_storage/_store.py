"""What each kind of storage provides."""

import uuid
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, BinaryIO, NamedTuple, Protocol


class Entry(NamedTuple):
    """A file or a folder. `size` and `etag` tell one version of a file from the next."""

    path: str
    is_directory: bool
    size: int
    mtime_ns: int
    etag: str = ""  # The store's own on S3; elsewhere `mtime_ns` in decimal.

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


class Output(Protocol):
    def write(self, data: Any, /) -> object: ...


class Ranges(NamedTuple):
    """An open file that fetches only what is asked for."""

    size: int
    # At an offset. It may fill less, and says how much.
    read_into: Callable[[int, memoryview], int]


class Store(Protocol):
    """The contracts are those of the functions of the same names in `_files`."""

    def stat(self, path: str) -> Entry: ...
    def list_folder(self, folder: str) -> list[Entry]: ...
    def open_file(self, path: str) -> AbstractContextManager[BinaryIO]: ...
    def open_ranges(self, path: str) -> AbstractContextManager[Ranges]: ...
    def writing(self, path: str) -> AbstractContextManager[Output]: ...
    def replacing(self, path: str) -> AbstractContextManager[Output]: ...
    def create(self, path: str, data: bytes) -> None: ...
    def creates_exclusively(self, folder: str) -> bool: ...
    def make_directories(self, folder: str) -> None: ...
    def remove(self, path: str) -> None: ...


def temporary_beside(path: str) -> str:
    return f"{path.rpartition('/')[0]}/.{uuid.uuid4().hex}.partial"
