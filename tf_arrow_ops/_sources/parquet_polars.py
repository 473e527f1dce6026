"""Polars as the decoder of flat Parquet columns, at which it is much faster than pyarrow.

It gets local files and nothing else: it never sees a URL.
"""

import contextlib
import ctypes
import functools
import os
import signal
import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa

_NUMBERS = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64"
_DECODED = {
    **{kind: kind for kind in map(pa.type_for_alias, _NUMBERS.split())},
    **dict.fromkeys([pa.string(), pa.large_string(), pa.string_view()], pa.string_view()),
    **dict.fromkeys([pa.binary(), pa.large_binary(), pa.binary_view()], pa.binary_view()),
}
_MFD_CLOEXEC = 1
_SIGACTION_BYTES = 256  # More than the struct takes.
_libc = ctypes.CDLL(None, use_errno=True)
_importing = threading.Lock()


def decoded_type(field: pa.Field) -> pa.DataType | None:
    """None for a column that is left to pyarrow. Views share the strings of a dictionary."""
    if field.type.num_fields or isinstance(field.type, pa.BaseExtensionType):
        return None
    return None if b"ARROW:extension:name" in (field.metadata or {}) else _DECODED.get(field.type)


@functools.cache
def _polars() -> Any:
    """It is slow to import, and puts in a handler of SIGINT with which Ctrl-C ends no wait."""
    handler = ctypes.create_string_buffer(_SIGACTION_BYTES)
    with _importing:
        _libc.sigaction(signal.SIGINT, None, handler)
        try:
            import polars
        finally:
            _libc.sigaction(signal.SIGINT, handler, None)
    return polars


@contextlib.contextmanager
def sparse_copy(size: int, pieces: Mapping[int, Any]) -> Iterator[str]:
    """The path of a file in memory that holds these pieces at their offsets."""
    descriptor = _libc.memfd_create(b"parquet", _MFD_CLOEXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    with open(descriptor, "wb") as file:
        file.truncate(size)
        for offset, piece in pieces.items():
            file.seek(offset)
            file.write(piece)
        file.flush()
        yield f"/proc/self/fd/{descriptor}"


class Scan:
    """Parses the file's footer once, for all reads."""

    def __init__(self, local_path: str) -> None:
        self._path = local_path
        self._frame: Any = None

    def read(self, first_row: int, rows: int, names: Sequence[str]) -> pa.Table | None:
        """None if Polars cannot. It is stricter than pyarrow, as about text that is not UTF-8."""
        pl = _polars()
        while True:
            try:
                if self._frame is None:
                    self._frame = pl.scan_parquet(self._path, glob=False, hive_partitioning=False)
                frame = self._frame.select(pl.selectors.by_name(names)).slice(first_row, rows)
                table = frame.collect().to_arrow(compat_level=pl.CompatLevel.newest())
            except (Exception, pl.exceptions.PanicException):
                return None
            except (
                KeyboardInterrupt
            ):  # Polars raises it on every thread. The job may want to go on.
                if threading.current_thread() is threading.main_thread():
                    raise
            else:
                return table if table.num_rows == rows and table.schema.names == names else None
