"""Tells files from folders by the listing, where TensorFlow and Keras would ask about each name."""

import contextlib
import contextvars
import posixpath
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from tf_ingest._status import Code, Status
from tf_s3e_filesystem import _operations
from tf_s3e_filesystem._tensorflow import plugin
from tf_s3e_filesystem._tensorflow.wrapping import FILE_IO, Call, on_s3, tensorflow_errors

# Each folder's entries by name, under the folder's URL with no closing slash. A name can be both a
# file and a folder.
Tree = dict[str, list[tuple[str, _operations.Entry]]]

_DATASET_UTILS = "keras.src.utils.dataset_utils"
# Pages come one after another, so a larger tree is listed in several folders at once.
_MOST_IN_ONE_LISTING = 5000
_FOLDERS_AT_ONCE = 32

# What answers this thread's questions while Keras indexes a folder. Nothing else is ever cached.
_snapshot: contextvars.ContextVar[Tree | None] = contextvars.ContextVar("snapshot", default=None)
_being_indexed: dict[int, Tree] = {}


def wrap_tensorflow() -> None:
    on_s3(f"{FILE_IO}:is_directory_v2", "path", _is_directory)
    on_s3(f"{FILE_IO}:list_directory_v2", "path", _list_directory)
    on_s3(f"{FILE_IO}:walk_v2", "top", _walk)


def wrap_keras() -> None:
    on_s3(f"{_DATASET_UTILS}:index_directory", "directory", _index_directory)
    on_s3(f"{_DATASET_UTILS}:index_subdirectory", "directory", _index_subdirectory)


def _list(url: str, **options: Any) -> list[_operations.Entry]:
    """With the errors of `gfile.listdir`."""
    with tensorflow_errors():
        try:
            return _operations.list_folder(url, **options)
        except NotADirectoryError as error:
            raise Status(Code.NOT_FOUND, Status.of(error).message).exception() from None


def _list_below(url: str) -> list[_operations.Entry]:
    entries = _list(url, recursive=True, enough=_MOST_IN_ONE_LISTING)
    if len(entries) < _MOST_IN_ONE_LISTING:
        return entries
    entries = _list(url)
    folders = [f"s3://{entry.path}" for entry in entries if entry.is_directory]
    with ThreadPoolExecutor(_FOLDERS_AT_ONCE) as pool:
        for below in pool.map(lambda folder: _list(folder, recursive=True), folders):
            entries += below
    return entries


def list_tree(url: str) -> Tree:
    """Everything below a folder, in few round trips."""
    root = url.rstrip("/")
    start = len(posixpath.normpath(root.partition("://")[2]))
    tree: Tree = {root: []}
    for entry in _list_below(url):
        path = root + entry.path[start:]
        folder, _, name = path.rpartition("/")
        tree[folder].append((name, entry))
        if entry.is_directory:
            tree.setdefault(path, [])
    return tree


def _children(url: str) -> list[tuple[str, _operations.Entry]]:
    known = (_snapshot.get() or {}).get(url.rstrip("/"))
    if known is not None:
        return known
    return [(entry.path.rpartition("/")[2], entry) for entry in _list(url)]


def _is_directory(call: Call) -> bool:
    """TensorFlow's answer to any failure is False, which callers take for an empty place."""
    from tensorflow.python.framework import errors
    from tensorflow.python.lib.io import _pywrap_file_io

    if tree := _snapshot.get():
        url = call.url.rstrip("/")
        if url in tree or url.rpartition("/")[0] in tree:
            return url in tree
    try:
        return _pywrap_file_io.IsDirectory(call.url.encode(errors="surrogateescape"))
    except errors.NotFoundError:
        return False


def _list_directory(call: Call) -> list[str]:
    if not plugin.serves(call.url):
        return call.original(call.url)
    return sorted({name for name, _ in _children(call.url)})


def _walk(call: Call) -> Iterator[tuple[str, list[str], list[str]]]:
    """Lists each folder as it is reached, so a caller that prunes or stops pays for no more."""
    from tensorflow.python.framework import errors

    topdown, onerror = call.arguments["topdown"], call.arguments["onerror"]

    def visit(top: str) -> Iterator[tuple[str, list[str], list[str]]]:
        try:
            children = _children(top)
        except errors.NotFoundError as error:
            if onerror:
                onerror(error)
            return
        folders = sorted(name for name, entry in children if entry.is_directory)
        here = top, folders, [name for name, entry in children if not entry.is_directory]
        if topdown:
            yield here
        for name in folders:
            yield from visit(posixpath.join(top, name))
        if not topdown:
            yield here

    return visit(call.url) if plugin.serves(call.url) else call.original(call.url)


@contextlib.contextmanager
def _answering_from(tree: Tree | None) -> Iterator[None]:
    token = _snapshot.set(tree)
    try:
        yield
    finally:
        _snapshot.reset(token)


def _index_directory(call: Call) -> Any:
    """Behind `image_dataset_from_directory` and its like, which look at each class in turn."""
    if not plugin.serves(call.url):
        return call.original(call.url)
    tree = list_tree(call.url)
    _being_indexed[id(tree)] = tree
    try:
        with _answering_from(tree):
            return call.original(call.url)
    finally:
        del _being_indexed[id(tree)]


def _index_subdirectory(call: Call) -> Any:
    """Keras calls this on other threads. Of two trees that hold the folder, the newer counts."""
    trees = reversed([*_being_indexed.values()])
    with _answering_from(next((tree for tree in trees if call.url.rstrip("/") in tree), None)):
        return call.original(call.url)
