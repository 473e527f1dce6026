"""Numbers the classes, so that a label means the same in every split."""

import contextlib
import os
import shlex
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import tf_ingest_storage as storage
from tf_arrow_ops._format import commit_log
from tf_arrow_ops._format.classes import classes_of
from tf_arrow_ops._sources import splits
from tf_arrow_ops._sources.parts import open_parts
from tf_arrow_ops._sources.schemas import common_schema


def stored_classes(folder: str) -> list[str] | None:
    """Those of the dataset in a folder, if there is one."""
    with contextlib.suppress(FileNotFoundError):
        return classes_of(common_schema(open_parts(folder)))
    return None


def _listed_in(path: str) -> list[str]:
    try:
        lines = storage.read(path).decode("utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not UTF-8 text with a class on each line") from error
    return [line.strip() for line in lines if line.strip()]


def given_classes(given: Any) -> list[str]:
    """From a list, a dataset's folder, a file with one on each line, or text with commas."""
    if not isinstance(given, str | os.PathLike):
        names: list[str] | None = [str(name) for name in given]
    elif entry := storage.find(storage.normalize(given)):
        names = stored_classes(entry.path) if entry.is_directory else _listed_in(entry.path)
    elif "/" in os.fspath(given):
        raise FileNotFoundError(f"the classes are to come from {given}, which does not exist")
    else:
        names = [name.strip() for name in os.fspath(given).split(",") if name.strip()]
    if not names:
        raise ValueError(f"{given} names no classes")
    if len(set(names)) < len(names):
        raise ValueError(f"{given} names a class twice")
    return names


def _other_splits(path: str) -> Iterator[str]:
    """Such as `pets-val/images` for `pets-train/images`."""
    names = path.split("/")
    for depth in range(len(names) - 1, max(len(names) - 3, 0), -1):
        if splits.split_in(name := names[depth]):
            with contextlib.suppress(FileNotFoundError, PermissionError, ValueError):
                for entry in storage.list_folder("/".join(names[:depth]) or "/"):
                    is_alike = splits.without_split(entry.name) == splits.without_split(name)
                    if entry.is_directory and is_alike and entry.name != name:
                        yield "/".join([entry.path, *names[depth + 1 :]])
            return


def _subfolders(folder: str) -> set[str]:
    with contextlib.suppress(FileNotFoundError, NotADirectoryError, PermissionError):
        return {entry.name for entry in storage.list_folder(folder) if entry.is_directory}
    return set()


def _first_difference(ours: Sequence[str], theirs: Sequence[str]) -> str | None:
    if set(ours).isdisjoint(theirs):  # Another task, or a test set with no labels.
        return None
    pairs = enumerate(zip(ours, theirs, strict=False))
    return next(
        (f"{a!r} would be label {i}, which is {b!r}" for i, (a, b) in pairs if a != b), None
    )


def own_classes(
    found: list[str], source: str, directory: str, classes_in: Callable[[str], list[str]]
) -> list[str]:
    """`found`, unless a split beside the source or the target numbers them otherwise."""
    for other in _other_splits(directory):
        is_ours = storage.find(storage.join(other, commit_log.FOLDER))
        is_ours = is_ours or storage.find(storage.join(other, "part-00000.arrow"))
        theirs = stored_classes(other) if is_ours else None
        if theirs and (difference := _first_difference(found, theirs)):
            raise ValueError(f"{difference} in {other}; pass --classes {shlex.quote(other)}")
    for other in _other_splits(source):
        folders = _subfolders(other)
        if folders.isdisjoint(found) or folders.issubset(found):
            continue
        every = sorted({*found, *classes_in(other)})
        if difference := _first_difference(found, every):
            listed = shlex.quote(",".join(every)) if len(every) <= 20 else "a file that lists them"
            raise ValueError(
                f"{difference} among the classes of {other}; pass --classes with the folder into "
                f"which that was packed, or with {listed}"
            )
    return found
