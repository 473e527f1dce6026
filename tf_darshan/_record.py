"""The I/O record of `io_record.proto`, to and from Arrow tables."""

from __future__ import annotations

import dataclasses
import functools
import re
from typing import Any

import numpy as np
import pyarrow as pa
from google.protobuf import descriptor_pb2, descriptor_pool, message, message_factory
from numpy.typing import NDArray

VERSION = 1
PLANE = "/host:io"
_FIRST_WORD = re.compile(r"""^(?:'[^']*'|"'"|[^\s'"])*""")  # As shlex.join quotes it.

# Generated code would tie the wheel to one protobuf runtime, and TensorFlow releases disagree on
# which. A test holds this table to the .proto.
_SCHEMA = {
    "Strings": {"data": (1, "bytes")},
    "Column": {"name": (1, "string"), "values": (2, "bytes"), "strings": (3, "Strings")},
    "Table": {"rows": (1, "uint64"), "columns": (2, "repeated Column")},
    "IoRecord": {
        "version": (1, "uint32"),
        "host": (2, "bytes"),
        "pid": (3, "uint32"),
        "rank": (4, "uint32"),
        "job_id": (5, "bytes"),
        "command": (6, "bytes"),
        "world_size": (30, "uint32"),
        "uid": (31, "uint32"),
        "cpu_count": (32, "uint32"),
        "engine": (7, "bytes"),
        "engine_reason": (8, "bytes"),
        "start_unix_ns": (9, "uint64"),
        "duration_ns": (10, "uint64"),
        "timeline": (11, "bool"),
        "max_events": (12, "uint64"),
        "dropped_events": (13, "uint64"),
        "undrawn_events": (14, "uint64"),
        "forks": (15, "uint64"),
        "warnings": (16, "repeated bytes"),
        "busy_ns": (17, "uint64"),
        "bucket_ns": (18, "uint64"),
        "cpu_ns": (33, "uint64"),
        "major_faults": (34, "uint64"),
        "bytes_mapped_before": (35, "uint64"),
        "arguments": (36, "bytes"),
        "files": (20, "Table"),
        "posix": (21, "Table"),
        "stdio": (22, "Table"),
        "s3": (23, "Table"),
        "arrow": (24, "Table"),
        "calls": (25, "Table"),
        "latencies": (26, "Table"),
        "activity": (27, "Table"),
        "events": (28, "Table"),
        "threads": (29, "Table"),
    },
}


class RecordError(ValueError):
    """The bytes are not a record that this release can read."""


@dataclasses.dataclass(frozen=True)
class Record:
    """One process's I/O during one capture; `io_record.proto` explains each field."""

    version: int
    host: str
    pid: int
    rank: int
    job_id: str
    command: str
    world_size: int
    uid: int
    cpu_count: int
    engine: str
    engine_reason: str
    start_unix_ns: int
    duration_ns: int
    timeline: bool
    max_events: int
    dropped_events: int
    undrawn_events: int
    forks: int
    warnings: tuple[str, ...]
    busy_ns: int
    bucket_ns: int
    files: pa.Table
    posix: pa.Table
    stdio: pa.Table
    s3: pa.Table
    arrow: pa.Table
    calls: pa.Table
    latencies: pa.Table
    activity: pa.Table
    events: pa.Table
    threads: pa.Table
    cpu_ns: int
    major_faults: int
    bytes_mapped_before: int
    arguments: str


def decode(data: bytes | memoryview) -> Record:
    """Parses a record. Integer columns are int64, except in `events`, where they stay narrow."""
    try:
        proto = _message_class().FromString(bytes(data))
    except message.DecodeError as error:
        raise RecordError(f"the I/O record is damaged: {error}") from error
    if proto.version > VERSION:
        raise RecordError(
            f"the I/O record has version {proto.version}, and this tf-ingest reads up to "
            f"{VERSION}: upgrade tf-ingest"
        )
    if proto.version == 0:
        raise RecordError("the I/O record is damaged: it has no version")
    fields: dict[str, Any] = {}
    for name, (_, kind) in _SCHEMA["IoRecord"].items():
        value = getattr(proto, name)
        if kind == "Table":
            # Zeros take no space, so a damaged row count could ask for any amount of memory.
            if value.rows > len(data):
                raise RecordError(f"the I/O record is damaged: {name} claims {value.rows} rows")
            value = _decode_table(value, widen=name != "events")
        elif kind == "bytes":
            value = _text(value)
        elif kind == "repeated bytes":
            value = tuple(map(_text, value))
        fields[name] = value
    # 0.1.0 stored the arguments in `command` unasked, and they may hold secrets.
    return Record(**fields | {"command": _FIRST_WORD.findall(fields["command"])[0]})


def _text(data: bytes) -> str:
    return data.decode(errors="backslashreplace")


def _decode_table(table: Any, *, widen: bool) -> pa.Table:
    zeros = np.zeros(table.rows, np.int64 if widen else np.int8)
    columns = {}
    for column in table.columns:
        data = column.values
        if not data:
            values = zeros
        elif len(data) in [table.rows * width for width in (1, 2, 4, 8)]:
            values = np.frombuffer(data, f"<i{len(data) // table.rows}")
        else:
            raise RecordError(
                f"the I/O record is damaged: column {column.name} has {len(data)} bytes "
                f"for {table.rows} rows"
            )
        if column.HasField("strings"):
            strings = _split_strings(column.strings.data)
            if table.rows and not 0 <= values.min() <= values.max() < len(strings):
                raise RecordError(f"the I/O record is damaged: column {column.name} lacks text")
            columns[column.name] = strings.take(_as_arrow(values))
        else:
            columns[column.name] = _as_arrow(
                values.astype(np.int64, copy=False) if widen else values
            )
    return pa.Table.from_arrays(
        list(columns.values()),
        schema=pa.schema([(name, values.type) for name, values in columns.items()]),
    )


def _as_arrow(values: NDArray[Any]) -> pa.Array:
    """pa.array would import pandas, which takes longer than decoding."""
    kind = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(values)])


def _split_strings(data: bytes) -> pa.Array:
    text = _text(data).encode()
    ends = np.flatnonzero(np.frombuffer(text, np.uint8) == 0)
    offsets = np.concatenate([[0], ends - np.arange(len(ends))]).astype(np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(text.replace(b"\0", b""))]
    return pa.Array.from_buffers(pa.string(), len(ends), buffers)


def file_descriptor() -> descriptor_pb2.FileDescriptorProto:
    """What protoc makes of `io_record.proto`."""
    field_class = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(
        name="io_record.proto", package="tf_darshan", syntax="proto3"
    )
    for message_name, fields in _SCHEMA.items():
        described = file.message_type.add(name=message_name)
        for name, (number, declaration) in fields.items():
            *repeated, kind = declaration.split()
            label = field_class.LABEL_REPEATED if repeated else field_class.LABEL_OPTIONAL
            field = described.field.add(name=name, number=number, label=label)
            if kind in _SCHEMA:
                field.type, field.type_name = field_class.TYPE_MESSAGE, f".tf_darshan.{kind}"
            else:
                field.type = getattr(field_class, f"TYPE_{kind.upper()}")
    return file


@functools.cache
def _message_class() -> Any:
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file_descriptor())
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("tf_darshan.IoRecord"))
