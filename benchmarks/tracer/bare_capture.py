"""Captures without TensorFlow, by calling what its profiler would."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from google.protobuf import empty_pb2, unknown_fields

from tf_darshan import _native, _tracer

if TYPE_CHECKING:
    from tf_darshan._record import Record


def start() -> None:
    _tracer.configure()
    _native.call("start")


def stop() -> bytes:
    """Ends the capture and returns its XSpace."""
    _native.call("stop")
    return _native.call("collect")


@contextlib.contextmanager
def capture(output: str = "capture.xspace") -> Iterator[None]:
    start()
    try:
        yield
    finally:
        Path(output).write_bytes(stop())


def read_record(xspace: Path) -> "Record":
    """The record in a file that holds an XSpace, read with no help from the profile model."""
    from tf_darshan import _record  # Slow to import, and most captures are read elsewhere.

    planes = _fields(xspace.read_bytes(), 1)
    (plane,) = (each for each in planes if _fields(each, 2) == [_record.PLANE.encode()])
    (record,) = (value for stat in _fields(plane, 6) for value in _fields(stat, 6))
    return _record.decode(record)


def _fields(message: bytes, number: int) -> list[bytes]:
    fields: Any = unknown_fields.UnknownFieldSet(empty_pb2.Empty.FromString(message))
    return [field.data for field in fields if field.field_number == number]
