"""A remote file that is fetched only where it is read."""

import mmap
from collections.abc import Callable

import pyarrow as pa

from tf_arrow_ops._objects.errors import SerializationError

_BLOCK_BYTES = 256 << 10
_MOST_BLOCKS_AHEAD = 256


class RemoteFile:
    """The file's image in memory, where blocks that are never fetched take up none."""

    def __init__(self, size: int, read_into: Callable[[int, memoryview], int]) -> None:
        self._read_into = read_into
        self._memory = memoryview(mmap.mmap(-1, size, mmap.MAP_PRIVATE) if size else b"")
        self._present = bytearray(-(-size // _BLOCK_BYTES))
        self._run = range(0)  # The blocks that were last fetched one after another.
        self.buffer = pa.py_buffer(self._memory)

    def fetch(self, offset: int, size: int) -> None:
        """Makes a range of `buffer` present."""
        first, end = offset // _BLOCK_BYTES, -(-(offset + size) // _BLOCK_BYTES)
        while (first := self._present.find(0, first, end)) >= 0:
            # An entry's arrays lie side by side. Doubling the run saves a request for each of them.
            start = self._run.start if first == self._run.stop else first
            stop = max(end, first + min(first - start, _MOST_BLOCKS_AHEAD))
            stop = min(stop, len(self._present))
            if (present := self._present.find(1, first, stop)) >= 0:
                stop = present
            self._fill(first * _BLOCK_BYTES, min(stop * _BLOCK_BYTES, len(self._memory)))
            self._present[first:stop] = b"\1" * (stop - first)
            self._run = range(start, stop)

    def _fill(self, offset: int, end: int) -> None:
        while offset < end:
            count = self._read_into(offset, self._memory[offset:end])
            if count == 0:
                raise SerializationError("the file became shorter while it was being read")
            offset += count
