"""Finds the files that a path, folder or glob stands for."""

import glob
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from tf_arrow_ops import _storage
from tf_arrow_ops._library import binding

_WILDCARD = re.compile(r"[*?\[]")
_SUFFIX = r"\.(arrows?|feather|ipc|parquet|pq)"
_DATA_NAME = re.compile(rf".*{_SUFFIX}")
# Spark names folders like files, but never like this. Taking the name's word saves a request.
_SHARD_NAME = re.compile(rf"(part-\d+[^=]*|[^=]*-\d+-of-\d+){_SUFFIX}")
OUR_SHARD = re.compile(r"part-\d{5,}\.arrow")
# What tools leave beside data. Any other file must be data, so that a damaged one is never skipped.
_SIDECAR = re.compile(r".*(\.(crc|json|lock|md|txt|ya?ml)|_\$folder\$)|LICENSE|README")
# In a folder while write_dataset renames its shards into place.
PUBLISHING = "_PUBLISHING"
_REFUSED_FOLDERS = {
    PUBLISHING: "is being written, or its writer was stopped; write it again with overwrite=True",
    "_delta_log": "is a Delta table, whose folder may hold deleted rows; pass its live files",
    "dataset_dict.json": "holds several Hugging Face splits; pass the folder of one",
}


class Found(NamedTuple):
    path: str
    folders: tuple[str, ...]  # Those between the given folder, or the glob's start, and the file.


def is_hidden(name: str) -> bool:
    return name.startswith((".", "_")) and ("=" not in name or name.startswith("."))


def is_data(name: str) -> bool:
    """Whether a file of this name in a dataset's folder is read."""
    return not is_hidden(name) and not _SIDECAR.fullmatch(name)


def _is_folder(path: str) -> bool:
    if not _storage.is_local(path) and _SHARD_NAME.fullmatch(path.rpartition("/")[2]):
        return False
    return bool(_storage.files(path).isdir(path))


def _are_folders(paths: list[str]) -> list[bool]:
    if paths and _storage.is_local(paths[0]):
        return [_is_folder(path) for path in paths]
    return _storage.side_by_side(_is_folder, paths)


def _names(folder: str) -> list[str]:
    return sorted({name.rstrip("/") for name in _storage.files(folder).listdir(folder)} - {""})


def _data_names(folder: str, names: list[str]) -> list[str]:
    for marker, reason in _REFUSED_FOLDERS.items():
        if marker in names:
            raise ValueError(f"{folder} {reason}")
    if "state.json" in names:  # Hugging Face keeps the results of `map` beside the data.
        names = [name for name in names if not name.startswith("cache-")]
    return [name for name in names if is_data(name) or ("=" in name and not is_hidden(name))]


def _walk(
    folder: str, names: list[str], above: tuple[str, ...], only_data: bool
) -> Iterator[Found]:
    names = _data_names(folder, names) if only_data else [n for n in names if n[0] != "."]
    paths = [_storage.join(folder, name) for name in names]
    folders = [path for path, found in zip(paths, _are_folders(paths), strict=True) if found]
    listings = dict(zip(folders, _storage.side_by_side(_names, folders), strict=True))
    for name, path in zip(names, paths, strict=True):
        if path not in listings:
            if not only_data or is_data(name):
                yield Found(path, above)
        elif not _links_upwards(path):
            yield from _walk(path, listings[path], (*above, name), only_data)


def _links_upwards(folder: str) -> bool:
    if not _storage.is_local(folder) or not os.path.islink(folder):
        return False
    return f"{os.path.realpath(os.path.dirname(folder))}/".startswith(
        f"{os.path.realpath(folder)}/"
    )


def _glob(pattern: str) -> list[str]:
    """`**` stands for any number of folders on every scheme, though gfile takes it for `*`."""
    files = _storage.files(pattern)
    head, recursive, tail = f"{pattern}/".partition("/**/")
    if _storage.is_local(pattern) or not recursive:
        return list(files.glob(pattern))
    if not tail.strip("/"):  # Folders are then read whole. Not every scheme's glob finds `head`.
        on_s3 = _storage.is_s3(pattern)
        return list(filter(files.isdir, files.glob(head)) if on_s3 else files.glob(pattern))
    matches = []
    while files.glob(f"{head}/*"):
        matches += _glob(f"{head}/{tail[:-1]}")
        head += "/*"
    return matches


def _expand_glob(pattern: str, start: int, only_data: bool) -> list[Found]:
    base = pattern.rfind("/", 0, start) + 1
    escaped = glob.escape(pattern[:base]) + pattern[base:]
    matches = sorted(match.rstrip("/") for match in _glob(escaped))
    if only_data:
        for folder in {
            match.rpartition("/")[0]
            for match in matches
            if OUR_SHARD.fullmatch(os.path.basename(match))
        }:
            if _storage.files(folder).exists(_storage.join(folder, PUBLISHING)):
                raise ValueError(f"{folder} {_REFUSED_FOLDERS[PUBLISHING]}")
        matches = [m for m in matches if not any(map(is_hidden, m[base:].split("/")))]
    found: list[Found] = []
    for match, is_folder in zip(matches, _are_folders(matches), strict=True):
        *above, name = match[base:].split("/")
        if is_folder:
            found += _walk(match, _names(match), (*above, name) if name else (), only_data)
        elif not only_data or is_data(name) or not pattern.endswith("*"):
            found.append(Found(match, tuple(above)))
    return list(dict.fromkeys(found))  # `**` matches both a folder and what is in it.


def _names_if_folder(path: str) -> list[str] | None:
    if _storage.is_local(path) or _DATA_NAME.fullmatch(path):
        return _names(path) if _is_folder(path) else None
    errors = binding.tensorflow().errors
    try:  # Most likely a folder, and asking first would cost a round trip.
        return _names(path) or (None if not _is_folder(path) else [])
    except (errors.NotFoundError, errors.FailedPreconditionError):
        return None


def _existing_length(path: str) -> int:
    """How much of a local path is a real folder, whose name is never a pattern."""
    if not _storage.is_local(path):
        return 0
    folder = os.path.dirname(path)
    while not os.path.isdir(folder):
        folder = os.path.dirname(folder)
    return len(folder)


def find_files(path: str, *, only_data: bool = True) -> list[Found]:
    """In sorted order, and never none. A plain path is returned without a look at it."""
    wildcard = _WILDCARD.search(path, _existing_length(path))
    if wildcard and not _storage.files(path).exists(path):
        found, failure = _expand_glob(path, wildcard.start(), only_data), "no file matches it"
    elif (names := _names_if_folder(path)) is not None:
        found, failure = list(_walk(path, names, (), only_data)), "the folder holds no data files"
    else:
        return [Found(path, ())]
    if not found:
        raise binding.tensorflow().errors.NotFoundError(None, None, f"{path}: {failure}")
    return found
