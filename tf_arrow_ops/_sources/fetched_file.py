"""A file object for pyarrow, over the native reader's ranges."""

import io
from collections.abc import Sequence

import pyarrow as pa

from tf_arrow_ops._library import binding
from tf_arrow_ops._library.binding import FileVersion


class FetchedFile(io.RawIOBase):
    """Fetches `ranges` side by side at once: pyarrow would ask for them one after another."""

    def __init__(self, version: FileVersion, ranges: Sequence[tuple[int, int]]) -> None:
        self._version = version
        self._fetched = dict(zip(ranges, binding.read_ranges(version, ranges), strict=True))
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._version.size)[whence]
        return self._position

    def read(self, size: int = -1) -> pa.Buffer:
        wanted = (self._position, min(size, self._version.size - self._position))
        data = self._fetched.pop(wanted, None) or binding.read_ranges(self._version, [wanted])[0]
        self._position += len(data)
        return data
