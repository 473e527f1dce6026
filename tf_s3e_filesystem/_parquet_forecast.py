"""Foresees a Parquet reader's next reads from its footer and the reads so far."""

import bisect
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

from tf_s3e_filesystem._reader import Range

_FIRST_BYTES_A_COLUMN = 16 << 20
_GROWTH = 4  # A scan looks this many times as far ahead as it has come.
_MAX_BYTES = 256 << 20
_MAX_CHUNKS = 512
_DISORDER_GROUPS = 8  # pyarrow's I/O threads reach the file in any order, and there are eight.
_PIECE_BYTES = 256 << 10
_PIECES = 4
_HOLE_BYTES = 8192  # pyarrow reads across gaps up to this size.


class _Chunk(NamedTuple):
    start: int
    end: int
    group: int
    column: int


class ParquetForecast:
    """Expects the columns that were read so far: in this row group and, in a scan, in the next.

    A footer can describe millions of chunks, so only the row groups in reach are looked at.
    """

    def __init__(self, metadata: Any) -> None:
        self._metadata = metadata
        self._groups = range(metadata.num_row_groups if metadata.num_columns else 0)
        self._start_over()

    def _start_over(self) -> None:
        self._columns: set[int] = set()
        self._groups_read: set[int] = set()
        self._read_up_to: dict[_Chunk, int] = {}
        self._bytes_read = 0
        self._planned: set[_Chunk] = set()
        self._scan = range(0)  # Its row groups, to the end of the last announcement.
        self._renew_at_group = 0

    def observe(self, offset: int, length: int) -> list[Range] | None:
        """The ranges to announce before this read, or None if the last announcement still holds."""
        chunks = list(self._chunks_in(offset, offset + length))
        if not chunks:
            return None
        if chunks[0].start == offset and chunks[0] in self._read_up_to:
            self._start_over()
        foreseen = self._planned.issuperset(chunks)
        new_column = not self._columns.issuperset(chunk.column for chunk in chunks)
        for chunk in chunks:
            self._columns.add(chunk.column)
            self._groups_read.add(chunk.group)
            self._read_up_to[chunk] = min(offset + length, chunk.end)
        self._bytes_read += length
        group = chunks[-1].group
        in_turn = chunks[0].group == 0 or group - 1 in self._groups_read
        # A read out of turn is an early thread's, or a rank's that skips: neither extends a scan.
        if foreseen and (group < self._renew_at_group or not in_turn):
            return None

        scanning = in_turn or (new_column and group in self._scan)
        if group not in self._scan:
            self._scan = range(group, group)
        first_group = max(self._scan.start, group - _DISORDER_GROUPS)
        ahead = list(self._ahead_of(first_group, group, scanning))
        self._planned = {*chunks, *ahead}
        last_group = max(group, ahead[-1].group if ahead else 0)
        self._scan = range(self._scan.start, last_group + 1 if scanning else 0)
        finished = last_group == self._groups[-1]
        self._renew_at_group = last_group + 1 if finished else (group + last_group) // 2 + 1
        unread = [(self._read_up_to.get(chunk, chunk.start), chunk.end) for chunk in ahead]
        return [*_pieces(offset, length), *_joined(unread)]

    def _chunk(self, group: int, column: int) -> _Chunk:
        row_group = self._metadata.row_group(group)
        if column >= row_group.num_columns:  # A damaged footer, which is for the reader to report.
            return _Chunk(0, 0, group, column)
        chunk = row_group.column(column)
        # Some writers put 0 for a dictionary that is not there.
        start = min(chunk.dictionary_page_offset or chunk.data_page_offset, chunk.data_page_offset)
        start = max(start, 0)
        return _Chunk(start, start + max(chunk.total_compressed_size, 0), group, column)

    def _chunks_in(self, start: int, end: int) -> Iterator[_Chunk]:
        """Writers lay chunks out in order. In a file that does not, some are just not foreseen."""
        width = self._metadata.num_columns
        numbers = range(len(self._groups) * width)
        first = bisect.bisect_right(
            numbers, start, key=lambda n: self._chunk(*divmod(n, width)).end
        )
        for number in numbers[first:]:
            if (chunk := self._chunk(*divmod(number, width))).start >= end:
                return
            yield chunk

    def _ahead_of(self, first: int, group: int, scanning: bool) -> Iterator[_Chunk]:
        columns = sorted(self._columns)
        room = max(_FIRST_BYTES_A_COLUMN * len(columns), _GROWTH * self._bytes_read)
        room = min(room, _MAX_BYTES)
        groups = self._groups[first : group + (_MAX_CHUNKS // len(columns) + 2 if scanning else 1)]
        for each in groups:
            if room <= 0 and each > group + 1:
                return
            for column in columns:
                chunk = self._chunk(each, column)
                if self._read_up_to.get(chunk, chunk.start) < chunk.end:
                    room -= chunk.end - chunk.start
                    yield chunk


def _pieces(offset: int, length: int) -> list[Range]:
    """The reader waits for this range, so its start comes over several connections at once."""
    starts = [*range(offset, offset + length, _PIECE_BYTES)[:_PIECES], offset + length]
    return [(start, end - start) for start, end in itertools.pairwise(starts)]


def _joined(spans: list[tuple[int, int]]) -> list[Range]:
    """From starts and ends, with neighbours merged."""
    merged = spans[:1]
    for start, end in spans[1:]:
        if 0 <= start - merged[-1][1] <= _HOLE_BYTES:
            merged[-1] = merged[-1][0], end
        else:
            merged.append((start, end))
    return [(start, end - start) for start, end in merged]
