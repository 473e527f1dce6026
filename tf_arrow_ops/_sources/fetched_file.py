"""A file object for pyarrow, over ranges that are fetched already."""

import bisect
import io
from collections.abc import Callable, Mapping, Sequence

import pyarrow as pa

# Takes each (offset, length), and fetches them side by side.
Fetch = Callable[[Sequence[tuple[int, int]]], list[pa.Buffer]]


class FetchedFile(io.RawIOBase):
    """`pieces` are by offset. pyarrow would ask for them one after another."""

    def __init__(self, size: int, pieces: Mapping[int, pa.Buffer], fetch: Fetch) -> None:
        self._size = size
        self._pieces = pieces
        self._starts = sorted(pieces)
        self._fetch = fetch
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def read(self, size: int = -1) -> pa.Buffer:
        offset, length = self._position, max(min(size, self._size - self._position), 0)
        self._position += length
        if before := bisect.bisect_right(self._starts, offset):
            start = self._starts[before - 1]
            if offset + length <= start + self._pieces[start].size:
                return self._pieces[start].slice(offset - start, length)
        return self._fetch([(offset, length)])[0]
