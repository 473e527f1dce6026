"""Objects to files and back, on any scheme."""

import os
from typing import Any

import pyarrow as pa

import tf_ingest_storage as storage
from tf_arrow_ops._objects.api import WHOLE, Encoded, decode
from tf_arrow_ops._objects.errors import SerializationError
from tf_arrow_ops._objects.remote_file import RemoteFile

_WRITE_BYTES = 1 << 20  # Small enough to stay in the CPU's cache between the copy and the write.


def dump(obj: object, path: str | os.PathLike[str]) -> None:
    """Writes what `serialize` gives to a file, with no second copy of NumPy's arrays.

        arrow_ops.dump(state, "s3://my-bucket/state.arrow")

    Readers see the old file or the new one, never a part. `path` is local, on S3, or on any other
    scheme that TensorFlow knows. Arrow data, which pandas' strings are, is copied once.
    """
    name = storage.normalize(path)
    encoded = Encoded(obj)
    space = pa.allocate_buffer(min(encoded.size, _WRITE_BYTES))
    with storage.replacing(name) as file:
        for offset in range(0, encoded.size, _WRITE_BYTES):
            piece = space.slice(0, min(space.size, encoded.size - offset))
            encoded.copy(offset, piece)
            file.write(memoryview(piece))


def _load_remote(path: str, *, allow_pickle: bool, key: object) -> Any:
    with storage.open_ranges(path) as ranges:
        remote = RemoteFile(*ranges)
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
    name = storage.normalize(path)
    try:
        if not storage.is_local(name):
            return _load_remote(name, allow_pickle=allow_pickle, key=key)
        return decode(_map(name), allow_pickle=allow_pickle, key=key)
    except SerializationError as error:
        error.args = (f"{name}: {error}",)
        raise
