"""An Arrow file or stream, which the native reader reads alone."""

import struct

import pyarrow as pa

from tf_arrow_ops._library.binding import FileIndex, Format
from tf_arrow_ops._sources.filters import RowFilter
from tf_arrow_ops._sources.source import FilePlan, StoredBatch


def _fixed_bytes(kind: pa.DataType) -> float | None:
    """The bytes of one value, if all values of the type have the same."""
    if isinstance(kind, pa.BaseExtensionType):
        return _fixed_bytes(kind.storage_type)
    if pa.types.is_fixed_size_list(kind):
        each = _fixed_bytes(kind.value_type)
        return None if each is None else each * kind.list_size
    is_fixed = pa.types.is_primitive(kind) or pa.types.is_decimal(kind)
    is_fixed |= pa.types.is_dictionary(kind) or pa.types.is_fixed_size_binary(kind)
    return kind.bit_width / 8 if is_fixed and not pa.types.is_null(kind) else None


class IpcSource:
    def __init__(self, index: FileIndex) -> None:
        self._index = index
        self.path = index.version.path
        if index.format == Format.ARROW_STREAM:
            self.schema = pa.ipc.read_schema(pa.py_buffer(index.header))
        else:  # A file of nothing but the footer is enough for its schema.
            trailer = struct.pack("<i", len(index.header)) + b"ARROW1"
            self.schema = pa.ipc.open_file(b"ARROW1\0\0" + index.header + trailer).schema

    def plan(self, columns: pa.Schema, row_filter: RowFilter | None) -> FilePlan:
        if row_filter is not None:
            raise ValueError(
                f"{self.path} is an Arrow file, and `filter` can pick rows only from Parquet and "
                "from tables in memory; use Dataset.filter, or filter on partition columns"
            )
        index = self._index
        widths = [_fixed_bytes(field.type) for field in columns]
        row_bytes = sum(width or 0 for width in widths)
        batches = [
            StoredBatch(rows, max(int(rows * row_bytes), block[2] if None in widths else 0), block)
            for *block, rows in index.batches.tolist()
        ]
        dictionaries = index.dictionaries.tolist()
        return FilePlan(
            index.version,
            index.format,
            index.header,
            index.layout,
            batches,
            dictionaries,
            checksums=index.checksums,
        )
