"""Writes an Arrow IPC file with aligned buffers and checksums: docs/shard-format.md.

pyarrow encodes the messages. The library moves their buffers, seals them, and makes the footer.
"""

import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tf_arrow_ops._library import binding


@dataclass(frozen=True)
class SealedMessage:
    data: pa.Buffer
    metadata_bytes: int
    dictionary_id: int

    @property
    def size(self) -> int:
        return self.data.size


def _sealed(message: pa.Message, seal: int) -> SealedMessage:
    metadata, body = message.metadata, message.body or pa.py_buffer(b"")
    # A buffer takes 16 bytes of metadata and gains under 64; 4,096 bytes gain a checksum of 4.
    out = pa.allocate_buffer(6 * metadata.size + body.size + body.size // 1024 + 256)
    sealed = binding.function("SealMessage")(
        metadata=metadata.to_pybytes(),
        body=body.address,
        body_bytes=body.size,
        seal=seal,
        out=out.address,
        capacity=out.size,
    )
    size = sealed["metadata_bytes"] + sealed["body_bytes"]
    return SealedMessage(out[:size], sealed["metadata_bytes"], sealed["dictionary_id"])


@dataclass(frozen=True)
class EncodedBatch:
    rows: int
    message: SealedMessage
    dictionaries: list[SealedMessage]
    compressed: bool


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
    seal = binding.function("ShardStart")(schema=schema.serialize().to_pybytes())["seal"]
    dictionaries: dict[int, SealedMessage] = {}
    with pa.ipc.new_stream(pa.PythonFile(written, "w"), schema, options=options) as writer:
        for batch in batches:
            writer.write_batch(batch)
            *before, message = pa.ipc.MessageReader.open_stream(written.take())
            changed = (_sealed(each, seal) for each in before if each.type == "dictionary")
            dictionaries |= {each.dictionary_id: each for each in changed}
            yield EncodedBatch(
                batch.num_rows,
                _sealed(message, seal),
                list(dictionaries.values()),
                bool(compression),
            )


class ShardEncoder:
    """Writes one shard through `write`. All its batches have the same dictionaries."""

    def __init__(self, write: Callable[[Any], object], schema: pa.Schema) -> None:
        self._write = write
        self._schema = schema.serialize().to_pybytes()
        self._dictionary_messages: list[SealedMessage] = []
        self._dictionaries: list[tuple[int, ...]] = []
        self._batches: list[tuple[int, ...]] = []
        self._compressed = False
        start = binding.function("ShardStart")(schema=self._schema)["bytes"]
        write(start)
        self.size = len(start)

    def _append(self, message: SealedMessage) -> tuple[int, int, int]:
        block = self.size, message.metadata_bytes, message.size - message.metadata_bytes
        self._write(memoryview(message.data).cast("B"))
        self.size += message.size
        return block

    def shares_dictionaries(self, batch: EncodedBatch) -> bool:
        return batch.dictionaries == self._dictionary_messages

    def add(self, batch: EncodedBatch) -> None:
        if not self._batches:
            self._dictionary_messages = batch.dictionaries
            self._dictionaries = [
                (*self._append(m), m.dictionary_id, 0) for m in batch.dictionaries
            ]
        self._batches.append((*self._append(batch.message), batch.rows))
        self._compressed |= batch.compressed

    def finish(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Returns the dictionaries and the batches, as a FileIndex has them."""
        end = binding.function("ShardEnd")(
            schema=self._schema,
            dictionaries=self._dictionaries,
            batches=self._batches,
            compressed=self._compressed,
        )
        self._write(end)
        self.size += len(end)
        return (
            np.array(self._dictionaries, np.int64).reshape(-1, 5),
            np.array(self._batches, np.int64).reshape(-1, 4),
        )
