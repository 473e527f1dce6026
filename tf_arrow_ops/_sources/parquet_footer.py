"""What a Parquet file's footer says of its columns and row groups."""

import collections
import functools
import itertools
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from tf_ingest._status import Code, Status

_DELTAS = frozenset({"DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"})
_SIGNATURE_BYTES = 28  # After the plain footer of a file with encrypted columns.


def open_parquet(source: Any, **options: Any) -> Any:
    import pyarrow.parquet as pq  # Slow to import, and many jobs never need it.

    return pq.ParquetFile(source, pre_buffer=False, page_checksum_verification=True, **options)


def start_of(chunk: Any) -> int:
    return int(min(chunk.dictionary_page_offset or 2**62, chunk.data_page_offset or 2**62))


class Footer:
    def __init__(self, data: bytes, path: str) -> None:
        # A file of nothing but the footer.
        self.file = pa.py_buffer(b"PAR1" + data + struct.pack("<i", len(data)) + b"PAR1")
        parsed = open_parquet(pa.BufferReader(self.file))
        self.metadata = parsed.metadata
        self.schema = parsed.schema_arrow
        # pyarrow ends the process if it is asked about an encrypted or absent column chunk.
        if len(data) - self.metadata.serialized_size == _SIGNATURE_BYTES:
            raise Status(Code.DATA_LOSS, f"{path}: encrypted Parquet is not read").exception()
        self.groups = [self.metadata.row_group(i) for i in range(self.metadata.num_row_groups)]
        if any(group.num_columns != self.metadata.num_columns for group in self.groups):
            raise pa.ArrowInvalid("a row group does not have the schema's columns")
        self.rows = np.array([group.num_rows for group in self.groups], np.int64)
        if (self.rows < 0).any():
            raise pa.ArrowInvalid("a row group has fewer than no rows")

    @functools.cached_property
    def leaves(self) -> list[Any]:
        schema = self.metadata.schema
        return [schema.column(i) for i in range(self.metadata.num_columns)]

    @functools.cached_property
    def _leaves_below(self) -> dict[str, list[int]]:
        below = collections.defaultdict(list)
        for i, leaf in enumerate(self.leaves):
            for name in itertools.accumulate(leaf.path.split("."), "{}.{}".format):
                below[name].append(i)
        return below

    def leaves_of(self, names: Sequence[str], physical_type: str | None = None) -> list[int]:
        found = sorted({i for name in names for i in self._leaves_below[name]})
        return [i for i in found if physical_type in (None, self.leaves[i].physical_type)]

    def _encodings(self, leaf: int) -> set[str]:
        return {name for group in self.groups for name in group.column(leaf).encodings}

    def shares_prefixes(self, name: str) -> bool:
        """Whether its strings may be stored as the end by which each differs from the last."""
        leaves = self.leaves_of([name], "BYTE_ARRAY")
        return any("DELTA_BYTE_ARRAY" in self._encodings(leaf) for leaf in leaves)

    def coded_leaves(self, names: Sequence[str]) -> list[str]:
        """Those that are strings in a dictionary, which pyarrow would expand without limit."""
        return [
            self.leaves[i].path
            for i in self.leaves_of(names, "BYTE_ARRAY")
            if any(group.column(i).has_dictionary_page for group in self.groups)
            # Writers of version 2 fall back to these, which pyarrow cannot put into a dictionary.
            and not _DELTAS & self._encodings(i)
        ]

    def coded_fields(self, names: Sequence[str]) -> list[pa.Field]:
        """The columns as they are when those leaves stay dictionaries."""
        schema = self.schema
        if coded := self.coded_leaves(names):
            reader = pa.BufferReader(self.file)
            schema = open_parquet(
                reader, metadata=self.metadata, read_dictionary=coded
            ).schema_arrow
        return [schema.field(name) for name in names]
