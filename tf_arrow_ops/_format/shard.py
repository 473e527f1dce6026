"""Lays out an Arrow IPC file with every buffer at a multiple of 64 bytes: docs/shard-format.md.

pyarrow encodes the messages, but aligns to 8. Here their buffers are moved and the footer is made.
"""

import io
import struct
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

VERSION = "1"
_ALIGNMENT = 64
_MAGIC = b"ARROW1"
_CONTINUATION = b"\xff\xff\xff\xff"
_METADATA_V5 = 4


def _padding(size: int, step: int = _ALIGNMENT) -> bytes:
    return bytes(-size % step)


def _follow(flatbuffer: bytes | bytearray, position: int) -> int:
    return position + struct.unpack_from("<I", flatbuffer, position)[0]


def _field(flatbuffer: bytes | bytearray, table: int, field_id: int) -> int:
    """The position of a field in a FlatBuffers table, or 0 if it is absent."""
    vtable = table - struct.unpack_from("<i", flatbuffer, table)[0]
    entry = 4 + 2 * field_id
    if entry >= struct.unpack_from("<H", flatbuffer, vtable)[0]:
        return 0
    offset = struct.unpack_from("<H", flatbuffer, vtable + entry)[0]
    return offset and table + offset


def _header(message: bytes | bytearray) -> int:
    return _follow(message, _field(message, _follow(message, 0), 2))


def _framed(metadata: bytes | bytearray, position: int = 0) -> bytes:
    padded = bytes(metadata) + _padding(position + 8 + len(metadata))
    return _CONTINUATION + struct.pack("<i", len(padded)) + padded


@dataclass(frozen=True)
class AlignedMessage:
    metadata: bytes
    body: list[bytes | memoryview]
    body_bytes: int

    @property
    def size(self) -> int:
        return len(self.metadata) + self.body_bytes


def _aligned(message: pa.Message) -> AlignedMessage:
    metadata = bytearray(message.metadata)
    old_body = memoryview(message.body or b"")
    batch = _header(metadata)
    if message.type == "dictionary":
        batch = _follow(metadata, _field(metadata, batch, 1))
    buffers = _follow(metadata, _field(metadata, batch, 2))
    body: list[bytes | memoryview] = []
    size = 0
    for i in range(struct.unpack_from("<I", metadata, buffers)[0]):
        offset, length = struct.unpack_from("<qq", metadata, buffers + 4 + 16 * i)
        struct.pack_into("<q", metadata, buffers + 4 + 16 * i, size)
        body += [old_body[offset : offset + length], _padding(length)]
        size += length + len(body[-1])
    if body_length := _field(metadata, _follow(metadata, 0), 3):
        struct.pack_into("<q", metadata, body_length, size)
    return AlignedMessage(_framed(metadata), body, size)


@dataclass(frozen=True)
class EncodedBatch:
    rows: int
    message: AlignedMessage
    dictionaries: list[AlignedMessage]


class _Written(io.RawIOBase):
    """Collects what a stream writer gives, until it is taken."""

    def __init__(self) -> None:
        self._parts: list[bytes | pa.Buffer] = []

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._parts.append(data)
        return len(data)

    def take(self) -> pa.Buffer:
        parts, self._parts = self._parts, []
        sink = pa.FixedSizeBufferWriter(joined := pa.allocate_buffer(sum(map(len, parts))))
        sink.writelines(parts)
        return joined


def encode(
    schema: pa.Schema, batches: Iterable[pa.RecordBatch], compression: str | None
) -> Iterator[EncodedBatch]:
    """All go through one stream, so that pyarrow encodes a dictionary only when it changes."""
    options = pa.ipc.IpcWriteOptions(
        metadata_version=pa.ipc.MetadataVersion.V5, use_legacy_format=False, compression=compression
    )
    written = _Written()
    dictionaries: dict[bytes, AlignedMessage] = {}
    with pa.ipc.new_stream(pa.PythonFile(written, "w"), schema, options=options) as writer:
        for batch in batches:
            writer.write_batch(batch)
            *before, message = pa.ipc.MessageReader.open_stream(written.take())
            dictionaries |= {_id(m): _aligned(m) for m in before if m.type == "dictionary"}
            yield EncodedBatch(batch.num_rows, _aligned(message), list(dictionaries.values()))


def _id(dictionary: pa.Message) -> bytes:
    metadata = dictionary.metadata.to_pybytes()
    position = _field(metadata, _header(metadata), 0)
    return metadata[position : position + 8] if position else bytes(8)


def _footer(
    schema_message: bytes, dictionaries: list[bytes], batches: list[bytes], pairs: dict[str, str]
) -> bytes:
    """A Footer flatbuffer. References point forwards: each is filled in as its target comes."""
    out = bytearray(4)

    def link(reference: int, step: int, remainder: int) -> None:
        out.extend(_padding(len(out) - remainder, step))
        struct.pack_into("<I", out, reference, len(out) - reference)

    def table(reference: int, count: int) -> list[int]:
        """A table of `count` four-byte fields, and their positions."""
        out.extend(_padding(len(out), 2))
        vtable = len(out)
        offsets = range(4, 4 + 4 * count, 4)
        out.extend(struct.pack(f"<{2 + count}H", 4 + 2 * count, 4 + 4 * count, *offsets))
        link(reference, 4, 0)
        start = len(out)
        out.extend(struct.pack("<i", start - vtable) + bytes(4 * count))
        return [start + offset for offset in offsets]

    def vector(reference: int, count: int, items: bytes) -> int:
        link(reference, 8, 4)
        out.extend(struct.pack("<I", count) + items)
        return len(out) - len(items)

    version, schema, dictionary_blocks, batch_blocks, metadata = table(0, 5)
    struct.pack_into("<h", out, version, _METADATA_V5)
    vector(dictionary_blocks, len(dictionaries), b"".join(dictionaries))
    vector(batch_blocks, len(batches), b"".join(batches))
    first_pair = vector(metadata, len(pairs), bytes(4 * len(pairs)))
    for i, pair in enumerate(pairs.items()):
        for reference, text in zip(table(first_pair + 4 * i, 2), pair, strict=True):
            vector(reference, len(text), text.encode("ascii") + b"\0")
    # Offsets are relative, so the Schema table can be used where it lies in its message.
    out.extend(_padding(len(out), 8))
    struct.pack_into("<I", out, schema, len(out) + _header(schema_message) - schema)
    return bytes(out) + schema_message


class ShardEncoder:
    """Writes one shard through `write`. All its batches have the same dictionaries."""

    def __init__(self, write: Callable[[bytes], object], schema: pa.Schema) -> None:
        self._write = write
        self._schema = pa.ipc.read_message(schema.serialize()).metadata.to_pybytes()
        self._dictionaries: list[bytes] = []
        self._dictionary_messages: list[AlignedMessage] = []
        self._batches: list[bytes] = []
        self._rows: list[int] = []
        start = _MAGIC + b"\0\0" + _framed(self._schema, 8)
        write(start)
        self.size = len(start)

    def _append(self, message: AlignedMessage) -> bytes:
        block = struct.pack("<qi4xq", self.size, len(message.metadata), message.body_bytes)
        self._write(b"".join([message.metadata, *message.body]))
        self.size += message.size
        return block

    def shares_dictionaries(self, batch: EncodedBatch) -> bool:
        return batch.dictionaries == self._dictionary_messages

    def add(self, batch: EncodedBatch) -> None:
        if not self._batches:
            self._dictionary_messages = batch.dictionaries
            self._dictionaries = [self._append(message) for message in batch.dictionaries]
        self._batches.append(self._append(batch.message))
        self._rows.append(batch.rows)

    def finish(self) -> None:
        pairs = {
            "tf_ingest.shard_version": VERSION,
            "tf_ingest.batch_rows": ",".join(map(str, self._rows)),
        }
        footer = _footer(self._schema, self._dictionaries, self._batches, pairs)
        self._write(_CONTINUATION + bytes(4) + footer + struct.pack("<i", len(footer)) + _MAGIC)
