"""Joins the native library to TensorFlow: its ops, its errors, and batches that Python reads."""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

from tf_arrow_ops._library import binding
from tf_arrow_ops._sources import hosted
from tf_ingest._loading import load_library
from tf_ingest._status import Status
from tf_ingest._tensorflow import import_tensorflow

_REGISTRAR = binding.LIBRARY.with_name("libtf_arrow_registrar.so")


def tensorflow() -> Any:
    return import_tensorflow("tf_arrow_ops")


def _read_batch(file: dict[str, Any], batch: dict[str, Any], out: int) -> int:
    result = hosted.read_batch(**file, **batch)
    result._export_to_c(out)
    return result.get_total_buffer_size()


@functools.cache
def ops() -> Any:
    """The module of registered ops, with this interpreter ready to answer them."""
    tf = tensorflow()
    binding.load()
    binding.serve("read_batch", _read_batch)
    try:
        module = tf.load_op_library(str(_REGISTRAR))
        binding.function("CheckRegistration")()
    except (tf.errors.OpError, OSError, ValueError) as error:
        load_library(_REGISTRAR)  # Has the better message for a missing or unloadable file.
        raise ImportError(f"Cannot register the ops: {Status.of(error).message}") from error
    return module


@contextlib.contextmanager
def op_errors() -> Iterator[None]:
    """Raises what is wrong with the data, or with its storage, as an op would."""
    try:
        yield
    except (OSError, ValueError) as error:
        if isinstance(error, ValueError) and not hasattr(error, "_status"):
            raise  # A bad argument.
        status = Status.of(error)
        name = status.code.name.title().replace("_", "")
        raise getattr(tensorflow().errors, f"{name}Error")(None, None, status.message) from error
