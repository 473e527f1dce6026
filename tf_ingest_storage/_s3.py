"""S3, through the native core. pyarrow.fs has no conditional writes and no ranges to announce."""

import contextlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from typing import BinaryIO, cast

import tf_s3e_filesystem as s3e
from tf_ingest._paths import scheme_of
from tf_ingest_storage._store import Entry, Output, Ranges
from tf_s3e_filesystem import _operations
from tf_s3e_filesystem._reader import ObjectReader


def _entry(path: str, found: _operations.Entry) -> Entry:
    return Entry(path, found.is_directory, found.size, found.mtime_ns, found.etag)


def stat(path: str) -> Entry:
    return _entry(path, _operations.stat(path))


def list_folder(
    folder: str, *, recursive: bool = False, expected: Iterable[str] = ()
) -> list[Entry]:
    scheme = scheme_of(folder)
    entries = _operations.list_folder(folder, recursive=recursive, expected=expected)
    return [_entry(f"{scheme}://{found.path}", found) for found in entries]


def open_file(path: str) -> BinaryIO:
    return cast(BinaryIO, s3e.open(path, "rb"))


@contextlib.contextmanager
def open_ranges(path: str) -> Iterator[Ranges]:
    with ObjectReader(path) as reader:

        def read_into(offset: int, space: memoryview) -> int:
            reader.will_read([(offset, len(space))])  # In parallel, and with no read-ahead.
            return reader.read_into_at(offset, space)

        yield Ranges(reader.size, read_into)


def writing(path: str) -> AbstractContextManager[Output]:
    """An upload shows only once it is complete, and an error aborts it."""
    return s3e.open(path, "wb")


replacing = writing
create = _operations.create
creates_exclusively = _operations.honours_conditions


def make_directories(folder: str) -> None:
    """An object needs no folder."""


def remove(path: str) -> None:
    _operations.delete_file(path)
