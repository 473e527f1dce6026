"""Finds many files in few requests."""

import contextlib
import fnmatch
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from tf_ingest_storage._files import find, is_local, is_s3, join, list_folder
from tf_ingest_storage._store import Entry
from tf_ingest_storage._threads import side_by_side

WILDCARD = re.compile(r"[*?\[]")
_Result = TypeVar("_Result")


def _for_each(function: Callable[[str], _Result], paths: Sequence[str]) -> list[_Result]:
    if all(map(is_local, paths)):  # Threads would only fight for the GIL.
        return [function(path) for path in paths]
    return side_by_side(function, paths)


def _list_if_there(folder: str) -> list[Entry]:
    with contextlib.suppress(FileNotFoundError, NotADirectoryError):
        return list_folder(folder)
    return []


def _links_upwards(folder: str) -> bool:
    """Whether it is a link to one of the folders that it was reached through, or to above one."""
    if not is_local(folder) or not os.path.islink(folder):
        return False
    target = join(os.path.realpath(folder), "")
    while folder != (folder := os.path.dirname(folder)):
        if join(os.path.realpath(folder), "").startswith(target):
            return True
    return False


def walk(
    folder: str, *, enter: Callable[[Entry], bool] = lambda _: True, expected: Iterable[str] = ()
) -> list[Entry]:
    """The files and folders at every depth, each folder before what it holds, in order of name.

    A folder that `enter` turns down is listed, and what it holds is not. Links to folders are
    followed unless they lead in a circle. On S3 this is one request for each 1,000 objects,
    and they go out together if `expected` has most of the paths, relative to the folder.
    """
    children: dict[str, list[Entry]] = defaultdict(list)
    if is_s3(folder):
        from tf_ingest_storage import _s3

        for entry in _s3.list_folder(folder, recursive=True, expected=expected):
            children[entry.path.rpartition("/")[0]].append(entry)
        level = children[folder]
    else:
        level = list_folder(folder)
    found = []
    while level:
        found += level
        folders = [e.path for e in level if e.is_directory and enter(e)]
        if is_s3(folder):
            listings = [children[path] for path in folders]
        else:
            listings = _for_each(_list_if_there, [f for f in folders if not _links_upwards(f)])
        level = [entry for listing in listings for entry in listing]
    return sorted(found, key=lambda entry: entry.path.split("/"))


def _below(folder: str) -> list[Entry]:
    with contextlib.suppress(FileNotFoundError, NotADirectoryError):
        return walk(folder, enter=lambda entry: not entry.name.startswith("."))
    return []


def _fits(names: Sequence[str], parts: Sequence[str]) -> bool:
    """Whether a relative path fits a pattern, both split at their slashes."""
    reached = {0}  # The numbers of names that the parts so far can account for.
    for part in parts:
        if part == "**":
            for count in range(min(reached, default=len(names)), len(names)):
                if count in reached and not names[count].startswith("."):
                    reached.add(count + 1)
        else:
            reached = {n + 1 for n in reached if n < len(names) and _name_fits(names[n], part)}
    return len(names) in reached


def fits(relative_path: str, pattern: str) -> bool:
    """Whether `glob` would give this path, or one of the folders that it is in."""
    return _fits(relative_path.split("/"), [*filter(None, pattern.split("/")), "**"])


def _name_fits(name: str, part: str) -> bool:
    return fnmatch.fnmatchcase(name, part) and (part.startswith(".") or not name.startswith("."))


def glob(folder: str, pattern: str) -> list[Entry]:
    """What a pattern matches below `folder`, whose own name is no pattern, in order of name.

    The rules are the shell's on every scheme: `**` stands for any number of folders, and a
    wildcard does not match a name's leading dot.
    """
    parts = [part for part in pattern.split("/") if part]
    folders, found = [folder], []
    for depth, part in enumerate(parts):
        if part == "**":
            found = [
                entry
                for top, entries in zip(folders, _for_each(_below, folders), strict=True)
                for entry in entries
                if _fits(entry.path[len(join(top, "")) :].split("/"), parts[depth:])
            ]
            break
        if WILDCARD.search(part):
            listings = _for_each(_list_if_there, folders)
            found = [e for listing in listings for e in listing if _name_fits(e.name, part)]
            folders = [entry.path for entry in found if entry.is_directory]
        else:
            folders = [join(each, part) for each in folders]
            if depth == len(parts) - 1:
                found = [entry for entry in _for_each(find, folders) if entry]
    return found


def stat_many(paths: Iterable[str]) -> dict[str, Entry]:
    """Describes those of the files that exist. On S3 it lists each folder, if it may."""
    wanted = set(paths)
    folders = {path.rpartition("/")[0] for path in wanted if is_s3(path)}
    try:
        found = [entry for listing in _for_each(_list_if_there, [*folders]) for entry in listing]
        others = [path for path in wanted if not is_s3(path)]
    except PermissionError:  # A key may be allowed to get objects and not to list them.
        found, others = [], [*wanted]
    found += filter(None, _for_each(find, others))
    return {e.path: e for e in found if e.path in wanted and not e.is_directory}
