"""Answers the native reader's threads. The other half is native/source/python_host.h."""

import atexit
import ctypes
import functools
import os
from collections.abc import Callable
from typing import Any

import pyarrow as pa

from tf_arrow_ops._library import binding, wire
from tf_arrow_ops._sources import memory, parquet

_ERROR_BYTES = 2048
_UNKNOWN, _RESOURCE_EXHAUSTED, _DATA_LOSS = 2, 8, 15
_ADDRESS, _SIZE = ctypes.c_void_p, ctypes.c_int64
_READ_RANGE = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p, _SIZE, _SIZE, _ADDRESS, _ADDRESS)
_READ_BATCH = ctypes.CFUNCTYPE(
    ctypes.c_int, _ADDRESS, _SIZE, _ADDRESS, ctypes.POINTER(_SIZE), _ADDRESS
)
_READERS = {parquet.KIND: parquet.read_batch, memory.KIND: memory.read_batch}


class _Host(ctypes.Structure):
    _fields_ = (("read_range", _READ_RANGE), ("read_batch", _READ_BATCH))


def _reporting(function: Callable[..., None]) -> Callable[..., int]:
    """Turns an exception into a TF_Code, and text at the address that is the last argument."""

    def call(*arguments: Any) -> int:
        try:
            function(*arguments[:-1])
        except Exception as error:
            text = getattr(error, "message", None) or str(error) or type(error).__name__
            message = text.encode(errors="replace")[:_ERROR_BYTES].decode(errors="ignore").encode()
            ctypes.memmove(arguments[-1], message, len(message))
            if isinstance(error, MemoryError):
                return _RESOURCE_EXHAUSTED
            if isinstance(error, pa.ArrowException | OSError):
                return _DATA_LOSS
            return int(getattr(error, "error_code", _UNKNOWN))
        return 0

    return call


def _read_range(path: bytes, offset: int, length: int, out: int) -> None:
    with binding.tensorflow().io.gfile.GFile(os.fsdecode(path), "rb") as file:
        file.seek(offset)
        data = file.read(length)
    if len(data) != length:
        raise OSError(f"truncated: expected {length} bytes at offset {offset}, found {len(data)}")
    ctypes.memmove(out, data, length)


def _read_batch(request: int, size: int, out: int, batch_bytes: Any) -> None:
    fields = wire.Reader(ctypes.string_at(request, size))
    batch = _READERS[fields.text()](fields)
    batch_bytes[0] = batch.get_total_buffer_size()
    batch._export_to_c(out)


_HOST = _Host(_READ_RANGE(_reporting(_read_range)), _READ_BATCH(_reporting(_read_batch)))


@functools.cache
def ops() -> Any:
    """The module of registered ops, with this interpreter ready to answer them."""
    module, library = binding.load()
    library.TfArrowSetHost(ctypes.byref(_HOST))
    atexit.register(library.TfArrowSetHost, None)
    return module
