"""libtf_arrow_ops.so as Python sees it. It needs no TensorFlow. The other half is native/python."""

import atexit
import ctypes
import enum
import functools
import importlib
import logging
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

import tf_ingest_storage as storage
from tf_ingest._boundary import Served, entry
from tf_ingest._loading import load_library
from tf_ingest._status import Code, Status

LIBRARY = Path(__file__).parent.with_name("libtf_arrow_ops.so")


class Format(enum.IntEnum):
    ARROW_FILE = 0
    ARROW_STREAM = 1
    PARQUET = 2
    FEATHER_V1 = 3


class FileVersion(NamedTuple):
    path: str
    size: int = -1  # Not yet known.
    etag: str = ""


@dataclass(frozen=True)
class FileIndex:
    version: FileVersion
    format: Format
    header: bytes  # A file's footer, or a stream's first message.
    layout: bytes  # Equal for files that can be read with each other's header.
    dictionaries: NDArray[np.int64]  # Offset, metadata bytes, body bytes, id, is delta.
    batches: NDArray[np.int64]  # Offset, metadata bytes, body bytes, rows.
    checksums: bool
    compressed: bool  # Some batch is.


def _read_range(path: str, offset: int, length: int, out: int) -> None:
    space = memoryview((ctypes.c_char * length).from_address(out)).cast("B")
    with storage.open_ranges(path) as file:
        done = 0
        while done < length:
            if not (count := file.read_into(offset + done, space[done:])):
                message = f"truncated: expected {length} bytes at offset {offset}, found {done}"
                raise Status(Code.DATA_LOSS, message).exception()
            done += count


def _warn(message: str) -> None:
    logging.getLogger("tf_arrow_ops").warning("%s", message)


_served: dict[str, Callable[..., Any]] = {"read_range": _read_range, "warn": _warn}
_HOST = Served(lambda function, **arguments: _served[function](**arguments))


def serve(name: str, function: Callable[..., Any]) -> None:
    """Answers the library's threads: see native/source/python_host.h."""
    _served[name] = function


@functools.cache
def load() -> ctypes.CDLL:
    library = load_library(LIBRARY)
    set_host = entry(library, "TfArrowSetHost")
    set_host(address=_HOST.address)
    atexit.register(set_host, address=0)
    return library


@functools.cache
def function(name: str) -> Callable[..., Any]:
    return entry(load(), f"TfArrow{name}")


def _reachable(version: FileVersion) -> FileVersion:
    if storage.is_s3(version.path):
        importlib.import_module("tf_s3e_filesystem")
    elif version.size < 0 and not storage.is_local(version.path):
        return version._replace(size=storage.stat(version.path).size)
    return version


def index_file(version: FileVersion) -> FileIndex:
    found = function("IndexFile")(version=_reachable(version))
    return FileIndex(
        FileVersion(version.path, found["size"], found["etag"]),
        Format(found["format"]),
        found["header"],
        found["header" if found["format"] == Format.PARQUET else "layout"],
        np.frombuffer(found["dictionaries"], np.int64).reshape(-1, 5),
        np.frombuffer(found["batches"], np.int64).reshape(-1, 4),
        bool(found["checksums"]),
        bool(found["compressed"]),
    )


def verify_file(version: FileVersion) -> bool:
    """Checks every byte of a shard. False, at once, for a file that has no checksums."""
    return bool(function("VerifyFile")(version=_reachable(version)))


class _Owner:
    def __init__(self, handle: int) -> None:
        weakref.finalize(self, function("ReleaseRanges"), owner=handle).atexit = False


def read_ranges(version: FileVersion, ranges: Sequence[tuple[int, int]]) -> list[pa.Buffer]:
    """Each (offset, length), fetched side by side if the file is remote."""
    read = function("ReadRanges")(version=_reachable(version), ranges=list(ranges))
    owner = _Owner(read["owner"])
    return [
        pa.foreign_buffer(address, length, owner) if length else pa.py_buffer(b"")
        for address, (_, length) in zip(read["addresses"], ranges, strict=True)
    ]


def read_message(index: FileIndex, block: Sequence[int]) -> pa.Buffer:
    """A batch or a dictionary that has passed its checksums and the limit on growth."""
    read = function("ReadMessage")(
        version=_reachable(index.version),
        block=list(block),
        checksums=index.checksums,
        format=index.format,
        header=index.header if index.checksums else b"",
    )
    return pa.foreign_buffer(read["address"], int(block[1] + block[2]), _Owner(read["owner"]))


def count_steps(
    schedule: bytes, plan: bytes, columns: bytes, worker: int, workers: int
) -> int | None:
    """None if they have no end. Raises now what the op would raise at its first step."""
    return function("CountSteps")(
        schedule=schedule, plan=plan, columns=columns, worker=worker, workers=workers
    )


def set_next_start(counter: int, step: int, passes: int, seed: int) -> None:
    function("SetNextStart")(counter=counter, step=step, passes=passes, seed=seed)


def split_period(first_rank: int, last_rank: int) -> NDArray[np.bool_]:
    """Whether a split keeps each row, up to where the pattern repeats."""
    return np.frombuffer(function("SplitPeriod")(first=first_rank, last=last_rank), np.bool_)


def check_expansion(context: str, stored_bytes: int, decoded_bytes: int) -> None:
    function("CheckExpansion")(context=context, stored=stored_bytes, decoded=decoded_bytes)
