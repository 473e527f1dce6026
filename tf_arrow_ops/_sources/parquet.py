"""A Parquet file: pyarrow decodes one row group at a time, from ranges that we fetch."""

import collections
import contextlib
import functools
import itertools
import struct
import threading
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from tf_arrow_ops import _storage
from tf_arrow_ops._library import binding
from tf_arrow_ops._library.binding import FileIndex, FileVersion
from tf_arrow_ops._sources.fetched_file import FetchedFile
from tf_arrow_ops._sources.filters import RowFilter
from tf_arrow_ops._sources.source import FilePlan, StoredBatch, hosted_plan

KIND = "parquet"
_DELTAS = frozenset({"DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"})
_SIGNATURE_BYTES = 28  # After the plain footer of a file with encrypted columns.


def _parquet_file(source: Any, metadata: Any = None, coded: Sequence[str] = ()) -> Any:
    import pyarrow.parquet as pq  # Slow to import, and many jobs never need it.

    return pq.ParquetFile(source, metadata=metadata, pre_buffer=False, read_dictionary=coded)


class ParquetSource:
    def __init__(self, index: FileIndex) -> None:
        self._version = index.version
        self._checksum = zlib.crc32(index.header)
        trailer = struct.pack("<i", len(index.header)) + b"PAR1"
        self._footer_only = pa.py_buffer(b"PAR1" + index.header + trailer)
        file = _parquet_file(pa.BufferReader(self._footer_only))
        self._metadata = file.metadata
        self._leaves = [file.schema.column(i).path for i in range(file.metadata.num_columns)]
        # pyarrow ends the process if it is asked about an encrypted or absent column chunk.
        if len(index.header) - self._metadata.serialized_size == _SIGNATURE_BYTES:
            raise pa.ArrowInvalid("encrypted Parquet is not read")
        groups = map(self._metadata.row_group, range(self._metadata.num_row_groups))
        if any(group.num_columns != len(self._leaves) for group in groups):
            raise pa.ArrowInvalid("a row group does not have the schema's columns")
        self._leaves_below: dict[str, list[int]] = collections.defaultdict(list)
        for i, leaf in enumerate(self._leaves):
            for name in itertools.accumulate(leaf.split("."), "{}.{}".format):
                self._leaves_below[name].append(i)
        self.footer_bytes = len(index.header)
        self.path = index.version.path
        self.schema = file.schema_arrow

    def plan(self, columns: pa.Schema, row_filter: RowFilter | None) -> FilePlan:
        groups: Sequence[int] = range(self._metadata.num_row_groups)
        masks: Sequence[Any] = [None] * len(groups)
        if row_filter is not None:
            needed = row_filter.needs(self.schema)
            if not row_filter.may_pass_nan(self.schema, needed):
                groups = row_filter.row_groups(self._footer_only, self.schema)
            # Knowing the rows now keeps cardinality, shares and checkpoints exact.
            masks = [row_filter.mask(self.read(group, needed)) for group in groups]
        batches = []
        for group, mask in zip(groups, masks, strict=True):
            rows = self._metadata.row_group(group).num_rows
            size = self._decoded_bytes(group, columns.names)
            packed = b""
            if mask is not None and not mask.all():
                rows, packed = int(mask.sum()), zlib.compress(np.packbits(mask).tobytes())
            batches.append(StoredBatch(rows, size, request={"group": group, "mask": packed}))
        request = {
            "kind": KIND,
            "version": self._version,
            "checksum": self._checksum,
            "columns": columns.names,
        }
        return hosted_plan(self._version, self.coded_schema(columns.names), request, batches)

    @functools.cached_property
    def _coded(self) -> tuple[list[str], pa.Schema]:
        """The leaves that are strings in a dictionary, and the schema in which they stay so.

        pyarrow would expand them without limit. The converter does it a step at a time.
        """
        groups = [self._metadata.row_group(i) for i in range(self._metadata.num_row_groups)]
        leaves = [
            leaf
            for i, leaf in enumerate(self._leaves)
            if self._metadata.schema.column(i).physical_type == "BYTE_ARRAY"
            and any(group.column(i).has_dictionary_page for group in groups)
            # Writers of version 2 fall back to these, which pyarrow cannot put into a dictionary.
            and not any(_DELTAS.intersection(group.column(i).encodings) for group in groups)
        ]
        file = _parquet_file(pa.BufferReader(self._footer_only), self._metadata, leaves)
        return leaves, file.schema_arrow

    def coded_schema(self, names: Sequence[str]) -> pa.Schema:
        return pa.schema([self._coded[1].field(name) for name in names])

    def _chunks(self, group: int, names: Sequence[str]) -> list[Any]:
        leaves = sorted({i for name in names for i in self._leaves_below[name]})
        return list(map(self._metadata.row_group(group).column, leaves))

    def _decoded_bytes(self, group: int, names: Sequence[str]) -> int:
        """An estimate. Refuses a row group that would grow out of all proportion."""
        chunks = self._chunks(group, names)
        stored = sum(chunk.total_compressed_size for chunk in chunks)
        least = sum(max(chunk.total_uncompressed_size, chunk.num_values) for chunk in chunks)
        binding.check_expansion(
            f"{self.path}: row group {group} is refused as a compression bomb",
            min(stored, self._version.size),
            min(max(least, self._metadata.row_group(group).num_rows), 2**62),
        )
        return sum(max(chunk.total_uncompressed_size, 4 * chunk.num_values, 0) for chunk in chunks)

    @contextlib.contextmanager
    def _opened(self, group: int, names: Sequence[str]) -> Iterator[Any]:
        if _storage.is_local(self.path):
            binding.read_ranges(self._version, [])  # Fails if the file is gone or has changed.
            with pa.OSFile(self.path) as file:
                yield file
        else:
            ranges = [
                (
                    min(chunk.dictionary_page_offset or 2**62, chunk.data_page_offset),
                    chunk.total_compressed_size,
                )
                for chunk in self._chunks(group, names)
            ]
            yield FetchedFile(self._version, ranges)

    def read(self, group: int, names: Sequence[str], *, coded: bool = False) -> pa.Table:
        self._decoded_bytes(group, names)
        with self._opened(group, names) as file:
            # Row groups are read side by side already, each on a thread of the native reader.
            table = _parquet_file(
                file, self._metadata, self._coded[0] if coded else ()
            ).read_row_group(group, columns=names, use_threads=False)
        return table.select(names)

    def read_all(self) -> Iterator[pa.Table]:
        yield self.schema.empty_table()
        for group in range(self._metadata.num_row_groups):
            yield self.read(group, self.schema.names)


class _Footers:
    """The files read last. A shuffle comes back to every file, so as many are kept as fit."""

    _LEAST_FILES = 64
    _MOST_FILES = 4096
    _MOST_BYTES = 16 << 20  # As stored. Parsed, they take about 13 times as much.

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._sources: dict[tuple[FileVersion, int], ParquetSource] = {}
        self._bytes = 0

    def get(self, version: FileVersion, checksum: int) -> ParquetSource:
        key = version, checksum
        source = self._sources.get(key) or _reopen(*key)
        with self._lock:
            if self._sources.pop(key, None) is None:
                self._bytes += source.footer_bytes
            self._sources[key] = source
            while len(self._sources) > (
                self._LEAST_FILES if self._bytes > self._MOST_BYTES else self._MOST_FILES
            ):
                self._bytes -= self._sources.pop(next(iter(self._sources))).footer_bytes
        return source


_footers = _Footers()


def _reopen(version: FileVersion, checksum: int) -> ParquetSource:
    index = binding.index_file(version)
    if zlib.crc32(index.header) != checksum:
        raise binding.tensorflow().errors.FailedPreconditionError(
            None, None, "replaced since the dataset was made; make the dataset again"
        )
    return ParquetSource(index)


def read_batch(
    version: list[Any], checksum: int, columns: list[str], group: int, mask: bytes
) -> pa.RecordBatch:
    source = _footers.get(FileVersion(*version), checksum)
    table = source.read(group, columns, coded=True)
    if mask:
        bits = np.frombuffer(zlib.decompress(mask), np.uint8)
        table = table.filter(np.unpackbits(bits, count=table.num_rows).view(bool))
    table.validate()
    batches = table.combine_chunks().to_batches()
    # The converter takes the planned schema on trust.
    if len(batches) != 1 or table.schema.types != source.coded_schema(columns).types:
        raise pa.ArrowInvalid("a row group does not decode to one batch of the file's schema")
    return batches[0]
