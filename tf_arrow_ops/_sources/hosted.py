"""The batches that Python reads for the native reader: the requests for them, and the answers."""

import functools
import threading
import uuid
import weakref
import zlib
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tf_arrow_ops._format.casting import conformed
from tf_arrow_ops._format.picking import picked
from tf_arrow_ops._library import binding
from tf_arrow_ops._library.binding import FileVersion
from tf_arrow_ops._sources.files import open_index
from tf_arrow_ops._sources.parquet import ParquetSource
from tf_arrow_ops._sources.source import Source, blaming
from tf_ingest._status import Code, Status

# A graph names a source, and the Dataset object keeps it alive, as with Dataset.from_generator.
_private: "weakref.WeakValueDictionary[str, Source]" = weakref.WeakValueDictionary()


class _OpenFiles:
    """The files read last. A shuffle comes back to every file, so as many are kept as fit."""

    _LEAST_FILES = 64
    _MOST_FILES = 4096
    _MOST_BYTES = 16 << 20  # Of footers as stored. Parsed, they take about 20 times as much.

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._sources: dict[tuple[FileVersion, int], Source] = {}
        self._bytes = 0

    def get(self, version: FileVersion, checksum: int) -> Source:
        source = self._sources.get((version, checksum)) or open_index(binding.index_file(version))
        if _checksum(source) != checksum:
            message = "replaced since the dataset was made; make the dataset again"
            raise Status(Code.FAILED_PRECONDITION, message).exception()
        self.keep(source, version)
        return source

    def keep(self, source: Source, version: FileVersion) -> None:
        key = version, _checksum(source)
        with self._lock:
            if old := self._sources.pop(key, None):
                self._bytes -= old.header_bytes
            self._sources[key] = source
            self._bytes += source.header_bytes
            while len(self._sources) > (
                self._LEAST_FILES if self._bytes > self._MOST_BYTES else self._MOST_FILES
            ):
                self._bytes -= self._sources.pop(next(iter(self._sources))).header_bytes


_open_files = _OpenFiles()


def _checksum(source: Source) -> int:
    return source.checksum if isinstance(source, ParquetSource) else 0


@functools.lru_cache(64)
def _packed(message: bytes) -> bytes:
    return zlib.compress(message)


@functools.lru_cache(64)
def _unpacked(packed: bytes) -> pa.Schema:
    return pa.ipc.read_schema(pa.py_buffer(zlib.decompress(packed)))


def file_request(source: Source, schema_message: bytes) -> dict[str, Any]:
    """For batches with exactly these columns. Graphs store it, so its keys keep their meaning."""
    schema = _packed(schema_message)
    if source.is_private:
        name = uuid.uuid4().hex
        _private[name] = source
        return {"name": name, "schema": schema}
    _open_files.keep(source, source.version)
    return {
        "version": source.version,
        "checksum": _checksum(source),
        "schema": schema,
    }


def batch_request(batch: int, mask: NDArray[np.bool_] | None) -> dict[str, Any]:
    return {"group": batch, "mask": b"" if mask is None else zlib.compress(np.packbits(mask).data)}


def _source(request: dict[str, Any]) -> Source:
    if "version" in request:
        return _open_files.get(FileVersion(*request["version"]), request["checksum"])
    if source := _private.get(request["name"]):
        return source
    message = (
        "it lives only as long as the Dataset that was made from it, and in that process; "
        "give other processes files, from write_dataset"
    )
    raise Status(Code.FAILED_PRECONDITION, message).exception()


def read_batch(**request: Any) -> pa.RecordBatch:
    """Takes the keys of a file's request and of a batch's."""
    source = _source(request)
    if isinstance(source, ParquetSource) and "columns" in request:  # From a graph of 0.1.0.
        schema = pa.schema(source.coded_fields(request["columns"]))
        table = source.read(request["group"], schema.names, as_coded=True)
    else:
        schema = _unpacked(request["schema"])
        table = source.read(request["group"], schema.names)
    with blaming(source.path):
        if request["mask"]:
            bits = np.frombuffer(zlib.decompress(request["mask"]), np.uint8)
            table = picked(table, np.unpackbits(bits, count=table.num_rows).view(bool), source.path)
        # The converter takes the planned schema on trust.
        batches = conformed(table, schema, source.path).combine_chunks().to_batches()
        if len(batches) != 1:
            raise pa.ArrowCapacityError("a column of one stored batch holds over 2 GiB of strings")
    return batches[0]
