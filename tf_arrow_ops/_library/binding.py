"""libtf_arrow_ops.so as Python sees it. The other half is native/ops/python_entry.cc."""

import ctypes
import enum
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tf_arrow_ops._library import wire
from tf_ingest._loading import import_tensorflow, load_library

_LIBRARY = Path(__file__).parent.with_name("libtf_arrow_ops.so")
_REPLY = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64)
_ERRORS = {
    1: "CancelledError",
    3: "InvalidArgumentError",
    4: "DeadlineExceededError",
    5: "NotFoundError",
    7: "PermissionDeniedError",
    8: "ResourceExhaustedError",
    9: "FailedPreconditionError",
    10: "AbortedError",
    12: "UnimplementedError",
    13: "InternalError",
    14: "UnavailableError",
    15: "DataLossError",
    16: "UnauthenticatedError",
}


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
    layout: bytes  # Equal for Arrow files whose batches are laid out alike.
    dictionaries: NDArray[np.int64]  # Offset, metadata bytes, body bytes, id, is delta.
    batches: NDArray[np.int64]  # Offset, metadata bytes, body bytes, rows.


def tensorflow() -> Any:
    return import_tensorflow("tf_arrow_ops")


@functools.cache
def load() -> tuple[Any, ctypes.CDLL]:
    """The ops' module and the library. Ops are registered as it loads, so TensorFlow loads it."""
    tf = tensorflow()
    try:
        ops = tf.load_op_library(str(_LIBRARY))
    except tf.errors.OpError as error:
        load_library(_LIBRARY)  # Has the better message for a missing or unloadable file.
        raise ImportError(f"Cannot load {_LIBRARY.name}: {error.message}") from error
    library = load_library(_LIBRARY)
    library.TfArrowRegistrationFailure.restype = ctypes.c_char_p
    if failure := library.TfArrowRegistrationFailure():
        raise ImportError(f"Cannot register the ops of {_LIBRARY.name}: {failure.decode()}")
    return ops, library


def _call(function: str, request: bytes) -> list[bytes]:
    replies: list[bytes] = []

    @_REPLY
    def reply(data: int | None, size: int) -> None:
        # ctypes.string_at stops at 2 GiB.
        replies.append((ctypes.c_char * size).from_address(data or 0).raw)

    code = getattr(load()[1], function)(request, ctypes.c_int64(len(request)), reply)
    if code != 0:
        error = getattr(tensorflow().errors, _ERRORS.get(code, "UnknownError"))
        raise error(None, None, replies[-1].decode(errors="replace"))
    return replies


def index_file(version: FileVersion) -> FileIndex:
    reply = wire.Reader(*_call("TfArrowIndexFile", wire.pack(*version)))
    return FileIndex(
        FileVersion(version.path, reply.integer(), reply.text()),
        Format(reply.integer()),
        reply.string(),
        reply.string(),
        np.frombuffer(reply.string(), np.int64).reshape(-1, 5),
        np.frombuffer(reply.string(), np.int64).reshape(-1, 4),
    )


def read_ranges(version: FileVersion, ranges: Sequence[tuple[int, int]]) -> list[bytes]:
    """Each (offset, length), fetched side by side if the file is remote."""
    packed = wire.pack_list([wire.pack(*each) for each in ranges])
    return _call("TfArrowReadRanges", wire.pack(*version) + packed)


def check_plan(schedule: bytes, plan: bytes, columns: bytes) -> None:
    """Raises now what the op would raise at its first step."""
    _call("TfArrowCheckPlan", wire.pack(schedule, columns, plan))


def count_steps(schedule: bytes, worker: int, workers: int) -> int:
    request = wire.pack(schedule, worker, workers)
    return wire.Reader(*_call("TfArrowCountSteps", request)).integer()


def check_expansion(context: str, stored_bytes: int, decoded_bytes: int) -> None:
    _call("TfArrowCheckExpansion", wire.pack(context, stored_bytes, decoded_bytes))
