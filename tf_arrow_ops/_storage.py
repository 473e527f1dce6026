"""Files on any scheme. Local paths need no TensorFlow; the rest go through tf.io.gfile."""

import glob
import importlib
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from tf_arrow_ops._library import binding
from tf_ingest import _paths

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_REQUESTS_AT_ONCE = 32


class _Local:
    """The part of tf.io.gfile that we use."""

    GFile = staticmethod(open)
    exists = staticmethod(os.path.exists)
    isdir = staticmethod(os.path.isdir)
    listdir = staticmethod(os.listdir)
    remove = staticmethod(os.remove)

    @staticmethod
    def glob(pattern: str) -> list[str]:
        return glob.glob(pattern, recursive=True)

    @staticmethod
    def makedirs(path: str) -> None:
        os.makedirs(path, exist_ok=True)

    @staticmethod
    def rename(old: str, new: str, overwrite: bool) -> None:
        os.replace(old, new)


def is_local(path: str) -> bool:
    return not _paths.scheme_of(path)


def is_s3(path: str) -> bool:
    return _paths.scheme_of(path) in _paths.S3_SCHEMES


def normalize(path: str | bytes | os.PathLike[str]) -> str:
    if not os.fsdecode(path).removeprefix("file://"):
        raise ValueError("the path is empty")
    return _paths.normalize(path)


def join(folder: str, name: str) -> str:
    return folder + name if folder.endswith("/") else f"{folder}/{name}"


def files(path: str) -> Any:
    """tf.io.gfile, or its like, for this path."""
    if is_local(path):
        return _Local
    gfile = binding.tensorflow().io.gfile
    if is_s3(path):
        importlib.import_module("tf_s3e_filesystem")
    return gfile


def read(path: str, size: int = -1) -> bytes:
    with files(path).GFile(path, "rb") as file:
        return file.read(size)


def side_by_side(function: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
    """`map` for calls that wait on storage. The first failure cancels those not yet started."""
    if len(items) < 2:
        return [function(item) for item in items]
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
        return list(pool.map(function, items))
