"""Objects to files and back, on any scheme."""

import contextlib
import importlib
import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa

from tf_arrow_ops import _storage
from tf_arrow_ops._objects.api import WHOLE, Encoded, decode
from tf_arrow_ops._objects.errors import SerializationError
from tf_arrow_ops._objects.remote_file import open_remote

_WRITE_BYTES = 1 << 20  # Small enough to stay in the CPU's cache between the copy and the write.


def _temporary(path: str) -> str:
    return f"{path.rpartition('/')[0]}/.{uuid.uuid4().hex}.partial"


@contextlib.contextmanager
def _replacing_local(path: str) -> Iterator[Callable[[Any], object]]:
    if os.path.exists(path) and not os.path.isfile(path):  # A pipe or a device must stay one.
        with open(path, "wb") as device:
            yield device.write
        return
    path = os.path.realpath(path)
    if not os.path.isdir(os.path.dirname(path)):
        raise FileNotFoundError(f"cannot write {path}: its folder does not exist")
    temporary = _temporary(path)
    try:
        with open(temporary, "xb") as file:
            with contextlib.suppress(FileNotFoundError):
                shutil.copymode(path, temporary)
            yield file.write
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, path)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(temporary)


@contextlib.contextmanager
def _replacing_remote(path: str) -> Iterator[Callable[[Any], object]]:
    if _storage.is_s3(path):  # An upload shows only once complete, and an error aborts it.
        with importlib.import_module("tf_s3e_filesystem").open(path, "wb") as upload:
            yield upload.write
        return
    gfile, temporary = _storage.files(path), _temporary(path)
    try:
        with gfile.GFile(temporary, "wb") as file:
            yield lambda data: file.write(bytes(data))
        gfile.rename(temporary, path, overwrite=True)
    finally:
        if gfile.exists(temporary):
            gfile.remove(temporary)


def dump(obj: object, path: str | os.PathLike[str]) -> None:
    """Writes what `serialize` gives to a file, with no second copy of NumPy's arrays.

        arrow_ops.dump(state, "s3://my-bucket/state.arrow")

    Readers see the old file or the new one, never a part. `path` is local, on S3, or on any other
    scheme that TensorFlow knows. Arrow data, which pandas' strings are, is copied once.
    """
    name = _storage.normalize(path)
    replacing = _replacing_local if _storage.is_local(name) else _replacing_remote
    encoded = Encoded(obj)
    space = pa.allocate_buffer(min(encoded.size, _WRITE_BYTES))
    with replacing(name) as write:
        for offset in range(0, encoded.size, _WRITE_BYTES):
            piece = space.slice(0, min(space.size, encoded.size - offset))
            encoded.copy(offset, piece)
            write(memoryview(piece))


def _load_remote(path: str, *, allow_pickle: bool, key: object) -> Any:
    with open_remote(path) as remote:
        if key is not WHOLE:
            return decode(remote.buffer, allow_pickle=allow_pickle, key=key, fetch=remote.fetch)
        remote.fetch(0, remote.buffer.size)
    return decode(remote.buffer, allow_pickle=allow_pickle, key=key)


def _map(path: str) -> pa.Buffer:
    if not os.path.isfile(path):  # A pipe, or else `open` says what is wrong.
        with open(path, "rb") as pipe:
            return pa.py_buffer(pipe.read())
    # Unlike the mmap module's, this mapping holds no descriptor once the file is closed.
    with pa.memory_map(path) as file:
        return file.read_buffer()


def load(path: str | os.PathLike[str], *, allow_pickle: bool = False, key: object = WHOLE) -> Any:
    """Reads an object from a file. The arguments and errors are those of `deserialize`.

        embedding = arrow_ops.load("state.arrow", key="embedding")

    A local file is mapped, so its arrays are read only when used and all processes share them. Of a
    remote file, `key` fetches only that entry's arrays.
    """
    name = _storage.normalize(path)
    try:
        if not _storage.is_local(name):
            return _load_remote(name, allow_pickle=allow_pickle, key=key)
        return decode(_map(name), allow_pickle=allow_pickle, key=key)
    except SerializationError as error:
        error.args = (f"{name}: {error}",)
        raise
