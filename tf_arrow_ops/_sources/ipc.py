"""An Arrow file or stream. The native reader reads it alone, unless rows are picked or cast."""

import functools
import struct
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tf_arrow_ops._format.kinds import fixed_bytes
from tf_arrow_ops._library import binding
from tf_arrow_ops._library.binding import FileIndex, Format
from tf_arrow_ops._sources.fetched_file import FetchedFile
from tf_arrow_ops._sources.source import Source, blaming


def _tail(footer: bytes) -> bytes:
    return footer + struct.pack("<i", len(footer)) + b"ARROW1"


class _Header:
    """What the files that have one schema share, so that each of thousands costs little."""

    def __init__(self, message: bytes) -> None:
        self.schema = pa.ipc.read_schema(pa.py_buffer(message))
        self.row_bytes = functools.lru_cache(8)(self._row_bytes)

    def _row_bytes(self, names: tuple[str, ...]) -> tuple[float, bool]:
        """Those of the columns of fixed width, and whether there are others."""
        widths = [fixed_bytes(self.schema.field(name).type) for name in names]
        return sum(width or 0 for width in widths), None in widths


_header = functools.lru_cache(64)(_Header)


class IpcSource(Source):
    def __init__(self, index: FileIndex) -> None:
        message = index.header
        if index.format == Format.ARROW_FILE:  # A file of nothing but the footer gives its schema.
            message = pa.ipc.open_file(b"ARROW1\0\0" + _tail(message)).schema.serialize()
        self._header = _header(bytes(message))
        self._dictionaries: dict[int, pa.Buffer] = {}  # Those of the last batch read, by offset.
        self.index = index
        self.version = index.version
        self.schema = self._header.schema
        self.rows = index.batches[:, 3]

    @property
    def header_bytes(self) -> int:  # type: ignore[override]
        return len(self.index.header) + int(self.index.dictionaries[:, 2].sum())

    def sizes(self, names: Sequence[str]) -> NDArray[np.int64]:
        row_bytes, varies = self._header.row_bytes(tuple(names))
        fixed = (self.rows * row_bytes).astype(np.int64)
        return np.maximum(fixed, self.index.batches[:, 2]) if varies else fixed

    def hides_sizes(self, names: Sequence[str]) -> bool:
        return self.index.compressed and self._header.row_bytes(tuple(names))[1]

    @functools.cached_property
    def _own_footer(self) -> bytes:
        """The one in a manifest may be that of another file with the same schema."""
        return binding.index_file(self.version).header

    def _dictionaries_for(self, offset: int) -> dict[int, pa.Buffer]:
        blocks: dict[int, list[list[int]]] = {}
        for *block, number, is_delta in self.index.dictionaries.tolist():
            if self.index.format == Format.ARROW_FILE or block[0] < offset:
                blocks[number] = [*blocks.get(number, ()), block] if is_delta else [block]
        known = self._dictionaries
        self._dictionaries = needed = {
            block[0]: known.get(block[0]) or binding.read_message(self.index, block)
            for block in sorted(block for each in blocks.values() for block in each)
        }
        return needed

    def read(self, batch: int, names: Sequence[str]) -> pa.Table:
        index = self.index
        block = index.batches[batch, :3].tolist()
        messages = {
            **self._dictionaries_for(block[0]),
            block[0]: binding.read_message(index, block),
        }
        chosen = [self.schema.get_field_index(name) for name in names]
        options = pa.ipc.IpcReadOptions(use_threads=False, included_fields=chosen)
        with blaming(self.path):
            if index.format == Format.ARROW_FILE:
                tail, size = pa.py_buffer(_tail(self._own_footer)), index.version.size
                fetch = functools.partial(binding.read_ranges, index.version)
                file = FetchedFile(size, {**messages, size - tail.size: tail}, fetch)
                rows = pa.ipc.open_file(file, options=options).get_batch(batch)
            else:
                stream = b"".join([index.header, *messages.values()])
                rows = pa.ipc.open_stream(stream, options=options).read_next_batch()
            rows.validate(full=True)
        return pa.Table.from_batches([rows]).select(names)
