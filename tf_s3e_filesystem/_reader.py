"""A raw file object that reads S3 through the prefetcher."""

import ctypes
import errno
import io
import operator
import sys
from collections.abc import Iterable
from typing import Any

from tf_ingest._boundary import entry
from tf_s3e_filesystem._native import library

Range = tuple[int, int]  # An offset and a length.

# The request that finds the object also brings its start, so a small one costs no other.
HEAD_OF_OBJECT: Range = (0, 1 << 20)

_open = entry(library, "s3e_reader_open")
_read = entry(library, "s3e_reader_read")
_will_read = entry(library, "s3e_reader_will_read")


class _Handle(int):
    """Frees the native reader once no thread can be using it."""

    _free = staticmethod(entry(library, "s3e_reader_free"))

    def __del__(self, is_finalizing: Any = sys.is_finalizing) -> None:
        if not is_finalizing():  # By then the modules of an `entry` may be gone.
            self._free(reader=self)


class ObjectReader(io.RawIOBase):
    """One version of an object. Opening requests `first`, or only the size if that is None."""

    mode = "rb"
    _handle: _Handle | None = None

    def __init__(self, url: str, first: Range | None = HEAD_OF_OBJECT) -> None:
        opened = _open(url=url, first=[first] if first else [])
        self._handle = _Handle(opened["reader"])
        self.name = url
        self.size: int = opened["size"]
        self._position = 0

    def will_read(self, ranges: Iterable[Range]) -> None:
        """Announces the next reads, in place of any earlier announcement."""
        _will_read(reader=self._open_handle(), ranges=list(ranges))

    def read_into_at(self, offset: int, buffer: Any) -> int:
        """Fills `buffer` unless the object ends first. Leaves the position alone."""
        view = memoryview(buffer)
        if view.nbytes == 0:
            return 0
        return self._read(offset, view.nbytes, ctypes.addressof(ctypes.c_char.from_buffer(view)))

    def read_at(self, offset: int, length: int) -> bytes:
        # Nobody else has seen these bytes yet, so they can be filled in place.
        data = bytes(max(0, min(length, self.size - offset)))
        self._read(offset, len(data), ctypes.cast(data, ctypes.c_void_p).value)  # type: ignore[arg-type]
        return data

    def readinto(self, buffer: Any) -> int:
        count = self.read_into_at(self._position, buffer)
        self._position += count
        return count

    def readall(self) -> bytes:
        data = self.read_at(self._position, self.size)
        self._position += len(data)
        return data

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._open_handle()
        origins = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self.size}
        if whence not in origins:
            raise ValueError(f"whence must be 0, 1 or 2, not {whence!r}")
        position = origins[whence] + operator.index(offset)
        if not 0 <= position < 1 << 63:
            raise OSError(errno.EINVAL, f"Cannot seek to {position}", self.name)
        self._position = position
        return position

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def close(self) -> None:
        self._handle = None
        super().close()

    def _read(self, offset: int, length: int, out: int) -> int:
        return _read(reader=self._open_handle(), offset=offset, length=length, out=out)

    def _open_handle(self) -> _Handle:
        if (handle := self._handle) is None:
            raise ValueError("I/O operation on closed file")
        return handle
