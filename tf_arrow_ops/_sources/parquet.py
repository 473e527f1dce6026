"""A Parquet file, decoded a row group at a time: flat columns by Polars, the rest by pyarrow."""

import contextlib
import functools
import os
import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

import tf_ingest_storage as storage
from tf_arrow_ops._format.kinds import fixed_bytes
from tf_arrow_ops._library import binding
from tf_arrow_ops._library.binding import FileVersion
from tf_arrow_ops._sources import parquet_pages, parquet_polars
from tf_arrow_ops._sources.fetched_file import Fetch, FetchedFile
from tf_arrow_ops._sources.filters import RowFilter
from tf_arrow_ops._sources.parquet_footer import Footer, open_parquet, start_of
from tf_arrow_ops._sources.source import Source, blaming
from tf_ingest._status import Code, Status

_VIEW_BYTES = 16
_PREFIXED_ROWS_AT_ONCE = 512
_SMALL_FOOTER_BYTES = 64 << 10


class _Decoders(NamedTuple):
    """Which columns are read in which way."""

    flat: list[str]
    prefixed: list[str]
    int96: list[str]
    others: list[str]


class _Bytes(NamedTuple):
    """A row group's bytes."""

    file: Any  # For pyarrow.
    read: Callable[[int, int], Any]  # At an offset, so many.
    pieces: dict[int, pa.Buffer] | None  # None for a local file.


class ParquetSource(Source):
    def __init__(self, version: FileVersion, footer: bytes, fetch: Fetch | None = None) -> None:
        """With `fetch`, the path is only a name."""
        self._footer = Footer(footer, version.path)
        self._fetch = fetch or functools.partial(binding.read_ranges, version)
        is_local = fetch is None and storage.is_local(version.path)
        self._scan = parquet_polars.Scan(version.path) if is_local else None
        self._known_decoders: dict[tuple[str, ...], _Decoders] = {}
        self.version = version
        self.schema = self._footer.schema
        self.rows = self._footer.rows
        self.checksum = zlib.crc32(footer)
        self.header_bytes = len(footer)
        self.is_private = fetch is not None

    def _decoders(self, names: Sequence[str]) -> _Decoders:
        if known := self._known_decoders.get(tuple(names)):
            return known
        decoders = _Decoders([], [], [], [])
        for name in names:
            if self._footer.shares_prefixes(name):
                decoders.prefixed.append(name)
            elif parquet_polars.decoded_type(self.schema.field(name)) is not None:
                decoders.flat.append(name)
            elif self._footer.leaves_of([name], "INT96"):
                decoders.int96.append(name)
            else:
                decoders.others.append(name)
        return self._known_decoders.setdefault(tuple(names), decoders)

    def decoded_fields(self, names: Sequence[str]) -> list[pa.Field]:
        flat, *others = self._decoders(names)
        fields = self._footer.coded_fields([name for each in others for name in each])
        fields += [pa.field(n, parquet_polars.decoded_type(self.schema.field(n))) for n in flat]
        by_name = {field.name: field for field in fields}
        return [by_name[name] for name in names]

    def sizes(self, names: Sequence[str]) -> NDArray[np.int64]:
        footer = self._footer
        widths = {name: fixed_bytes(self.schema.field(name).type) for name in names}
        sizes = self.rows * float(sum(width or 0 for width in widths.values()))
        for leaf in footer.leaves_of([name for name in names if widths[name] is None]):
            is_text = footer.leaves[leaf].physical_type == "BYTE_ARRAY"
            each = _VIEW_BYTES if is_text else max(footer.leaves[leaf].length, 4)
            for i, group in enumerate(footer.groups):
                chunk = group.column(leaf)
                parts = max(chunk.total_uncompressed_size, 0), max(each * chunk.num_values, 0)
                sizes[i] += sum(parts) if is_text else max(parts)
        if len(sizes):
            largest = int(sizes.argmax())
            self._check_growth(largest, self._chunks(largest, names))
        return np.minimum(sizes, 2**40).astype(np.int64)

    def sizes_0_1(self, names: Sequence[str]) -> NDArray[np.int64]:
        leaves = self._footer.leaves_of(names)
        sizes = (
            sum(max(c.total_uncompressed_size, 4 * c.num_values, 0) for c in map(g.column, leaves))
            for g in self._footer.groups
        )
        return np.array([min(size, 2**40) for size in sizes], np.int64)

    def hides_sizes(self, names: Sequence[str]) -> bool:
        return bool(self._decoders(names).prefixed)

    def possible_batches(self, row_filter: RowFilter) -> Sequence[int]:
        groups = row_filter.row_groups(self._footer.file, self.schema)
        return range(len(self.rows)) if groups is None else groups

    def _chunks(self, group: int, names: Sequence[str]) -> dict[int, Any]:
        return {i: self._footer.groups[group].column(i) for i in self._footer.leaves_of(names)}

    def _check_growth(self, group: int, chunks: dict[int, Any], decoded: int = 0) -> None:
        stored = sum(chunk.total_compressed_size for chunk in chunks.values())
        least = sum(
            max(chunk.total_uncompressed_size, chunk.num_values * max(leaf.length, 1))
            for leaf, chunk in ((self._footer.leaves[i], chunk) for i, chunk in chunks.items())
        )
        binding.check_expansion(
            f"{self.path}: row group {group} is refused as a compression bomb",
            max(min(stored, self.version.size), 0),
            min(max(least, decoded, int(self.rows[group])), 2**62),
        )

    @contextlib.contextmanager
    def _bytes(self, chunks: Sequence[Any]) -> Iterator[_Bytes]:
        if self._scan is not None:
            self._fetch([])  # Fails if the file is gone or has changed.
            with pa.OSFile(self.path) as file:
                number = file.fileno()
                yield _Bytes(file, lambda offset, size: os.pread(number, size, offset), None)
            return
        ranges = [(start_of(chunk), chunk.total_compressed_size) for chunk in chunks]
        pieces = dict(zip((offset for offset, _ in ranges), self._fetch(ranges), strict=True))
        fetched = FetchedFile(self.version.size, pieces, self._fetch)

        def read(offset: int, size: int) -> memoryview:
            fetched.seek(offset)
            return memoryview(fetched.read(size))

        yield _Bytes(fetched, read, pieces)

    def _is_sound(self, chunk: Any, data: _Bytes) -> bool:
        start, size = start_of(chunk), chunk.total_compressed_size
        pages = {start, chunk.data_page_offset}
        if not 0 < start <= chunk.data_page_offset < start + size <= self.version.size:
            return False
        starts = (data.read(at, min(parquet_pages.START_BYTES, start + size - at)) for at in pages)
        has_crcs = any(map(parquet_pages.has_crc, starts))
        return not has_crcs or parquet_pages.is_sound(data.read(start, size))

    def _by_polars(self, group: int, names: list[str], data: _Bytes) -> pa.Table | None:
        if not all(self._is_sound(chunk, data) for chunk in self._chunks(group, names).values()):
            return None
        wanted = int(self.rows[:group].sum()), int(self.rows[group]), names
        if data.pieces is None:
            return self._scan and self._scan.read(*wanted)
        # Polars parses the footer of each copy anew, which must not cost more than it saves.
        footer = self._footer.file
        if footer.size > max(_SMALL_FOOTER_BYTES, sum(map(len, data.pieces.values())) // 4):
            return None
        end = self.version.size
        with parquet_polars.sparse_copy(end + footer.size, {**data.pieces, end: footer}) as path:
            return parquet_polars.Scan(path).read(*wanted)

    def _opened(self, names: Sequence[str], data: _Bytes, **options: Any) -> Any:
        footer = self._footer
        coded = footer.coded_leaves(names)
        return open_parquet(data.file, metadata=footer.metadata, read_dictionary=coded, **options)

    def _by_pyarrow(self, group: int, names: list[str], data: _Bytes, **options: Any) -> pa.Table:
        # Row groups are read side by side already, each on a thread of the native reader.
        file = self._opened(names, data, **options)
        return file.read_row_group(group, columns=names, use_threads=False)

    def _prefixed(self, group: int, names: list[str], data: _Bytes) -> pa.Table:
        """The footer does not tell how far such strings grow, so they are read in steps."""
        file, chunks = self._opened(names, data), self._chunks(group, names)
        batches, size = [], 0
        for batch in file.iter_batches(_PREFIXED_ROWS_AT_ONCE, [group], names, use_threads=False):
            batches.append(batch)
            size += batch.get_total_buffer_size()
            self._check_growth(group, chunks, size)
        return pa.Table.from_batches(batches) if batches else self.schema.empty_table()

    def _int96(self, group: int, name: str, data: _Bytes) -> pa.ChunkedArray:
        """Nanoseconds if they can hold it. pyarrow lets them wrap, and microseconds drop digits."""
        nanos, micros = (
            self._by_pyarrow(group, [name], data, coerce_int96_timestamp_unit=unit)[name]
            for unit in ("ns", "us")
        )
        with contextlib.suppress(pa.ArrowInvalid):
            micros.cast(nanos.type)
            return nanos
        if micros.cast(nanos.type, safe=False).equals(nanos):
            return micros
        message = f"{self.path}: no timestamp holds both the years and the nanoseconds of {name!r}"
        raise Status(Code.INVALID_ARGUMENT, message).exception()

    def read(self, batch: int, names: Sequence[str], *, as_coded: bool = False) -> pa.Table:
        """With `as_coded`, all columns are as in `coded_fields`."""
        flat, prefixed, int96, others = self._decoders(names)
        with blaming(self.path):
            chunks = self._chunks(batch, names)
            self._check_growth(batch, chunks)
            with self._bytes(list(chunks.values())) as data:
                fast = self._by_polars(batch, flat, data) if flat and not as_coded else None
                tables = [] if fast is None else [fast]
                if rest := others + (flat if fast is None else []):
                    tables.append(self._by_pyarrow(batch, rest, data))
                if prefixed:
                    tables.append(self._prefixed(batch, prefixed, data))
                tables += [pa.table({name: self._int96(batch, name, data)}) for name in int96]
            table = tables[0]
            if len(tables) > 1:
                columns = {n: each[n] for each in tables for n in each.schema.names}
                table = pa.table({name: columns[name] for name in names})
            table.validate()
            if table.num_rows != self.rows[batch]:
                raise pa.ArrowInvalid(f"row group {batch} does not have the rows that it claims")
        return table.select(names)

    def coded_fields(self, names: Sequence[str]) -> list[pa.Field]:
        """The types that the graphs of 0.1.0 expect."""
        return self._footer.coded_fields(names)
