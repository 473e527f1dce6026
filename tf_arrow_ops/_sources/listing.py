"""Finds the files that a path, folder or glob, or a list of them, stands for."""

import errno
import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import tf_ingest_storage as storage
from tf_arrow_ops._format import commit_log
from tf_arrow_ops._library.binding import FileIndex
from tf_arrow_ops._sources import hugging_face, logged_tables, manifests, splits
from tf_ingest._status import Code, Status
from tf_ingest_storage import Entry

_DATA_NAME = re.compile(r".*\.(arrows?|feather|ipc|parquet|pq)")
# What tools leave beside data. Any other file must be data, so that a damaged one is never skipped.
_SIDECAR = re.compile(r".*(\.(crc|json|lock|md|txt|ya?ml)|_\$folder\$)|LICENSE|README")
PUBLISHING = "_PUBLISHING"  # In a folder while 0.1.0 renames its shards into place.


class Found(NamedTuple):
    entry: Entry
    folders: tuple[str, ...]  # Those that may be partitions.
    index: FileIndex | None = None  # type: ignore[assignment]  # From a manifest.


class Listing(NamedTuple):
    """All that one folder or glob shows."""

    base: str  # The folder, or the glob's start, with a closing slash.
    files: list[Entry]
    subfolders: dict[str, set[str]]  # Of each folder that was listed whole.
    pattern: str | None  # From `base`.
    manifests: Mapping[str, commit_log.Snapshot]  # Those that were read beforehand.

    def folders_of(self, file: Entry) -> tuple[str, ...]:
        return tuple(file.path[len(self.base) :].split("/")[:-1])

    def would_show(self, path: str) -> bool:
        return self.pattern is None or storage.fits(path[len(self.base) :], self.pattern)


def is_hidden(name: str) -> bool:
    return name.startswith((".", "_")) and ("=" not in name or name.startswith("."))


def is_data(name: str) -> bool:
    """Whether a file of this name in a dataset's folder is read."""
    return not is_hidden(name) and not _SIDECAR.fullmatch(name)


def not_found(message: str) -> Exception:
    return Status(Code.NOT_FOUND, message).exception()


def as_paths(source: Any) -> list[str] | None:
    """None for a source that is neither a path nor a list of them."""
    path_types = (str, bytes, os.PathLike)
    if isinstance(source, path_types):
        return [storage.normalize(source)]
    if isinstance(source, list | tuple) and all(isinstance(each, path_types) for each in source):
        if not source:
            raise not_found("the list of files is empty")
        return [storage.normalize(each) for each in source]
    return None


def _existing_length(path: str) -> int:
    """How much of a local path is a real folder, whose name is never a pattern."""
    if not storage.is_local(path):
        return 0
    folder = os.path.dirname(path)
    while not os.path.isdir(folder):
        folder = os.path.dirname(folder)
    return len(folder)


def _walked(
    base: str,
    tops: Sequence[Entry],
    pattern: str | None,
    skips: Callable[[str], bool],
    known: Mapping[str, commit_log.Snapshot],
) -> Listing:
    files: dict[str, Entry] = {}
    subfolders: dict[str, set[str]] = {}
    for top in tops:
        if not top.is_directory:
            files[top.path] = top
        elif top.path not in subfolders:  # `**` matches both a folder and what is in it.
            subfolders[top.path] = set()
            names = [file.name for file in known[top.path].files] if top.path in known else []
            for entry in storage.walk(top.path, enter=lambda f: not skips(f.name), expected=names):
                if entry.is_directory:
                    parent, _, name = entry.path.rpartition("/")
                    subfolders.setdefault(parent, set()).add(name)
                    subfolders.setdefault(entry.path, set())
                else:
                    files[entry.path] = entry
    return Listing(base, list(files.values()), subfolders, pattern, known)


def _whole_folder(
    path: str, skips: Callable[[str], bool], known: Mapping[str, commit_log.Snapshot]
) -> Listing:
    return _walked(storage.join(path, ""), [Entry(path, True, 0, 0)], None, skips, known)


def look(
    path: str, skips: Callable[[str], bool] = is_hidden, *, manifest_first: bool = False
) -> Listing | Entry:
    """What a folder or glob shows, without the folders that it `skips`; or the one file.

    Reading the manifest first makes a long listing quick, and costs two requests if there is none.
    """
    if wildcard := storage.WILDCARD.search(path, _existing_length(path)):
        if not storage.find(path):
            start = path.rfind("/", 0, wildcard.start()) + 1
            base, pattern = path[:start], path[start:]
            matches = sorted(storage.glob(base[:-1] or "/", pattern))
            shown = [m for m in matches if not any(map(skips, m.path[start:].split("/")[:-1]))]
            tops = [m for m in shown if not (m.is_directory and skips(m.name))]
            return _walked(base, tops, pattern, skips, {})
    elif _DATA_NAME.fullmatch(path) and not (entry := storage.stat(path)).is_directory:
        return entry
    known = {path: commit_log.CommitLog(path).snapshot()} if manifest_first else {}
    try:  # Most likely a folder, and asking first would cost a round trip.
        return _whole_folder(path, skips, known)
    except (FileNotFoundError, NotADirectoryError):
        if found := storage.find(path):
            return found
    raise not_found(f"{path}: {os.strerror(errno.ENOENT)}")


def _refuse_half_published(listing: Listing) -> None:
    markers = [file.path for file in listing.files if file.path.endswith(f"/{PUBLISHING}")]
    if listing.pattern is not None:
        old = {
            file.path.rpartition("/")[0]
            for file in listing.files
            if commit_log.SHARD.fullmatch(file.name) and not commit_log.writer_of(file.name)
        }
        markers += filter(storage.find, [storage.join(folder, PUBLISHING) for folder in old])
    for folder, names in listing.subfolders.items():
        if "_temporary" in names and not storage.find(storage.join(folder, "_SUCCESS")):
            raise ValueError(
                f"{folder} has _temporary and no _SUCCESS, so the job that writes it has not "
                "finished; if it has, remove _temporary"
            )
    if markers:
        raise ValueError(
            f"{markers[0].rpartition('/')[0]} is being written, or its writer was stopped; "
            "write it again with overwrite=True"
        )


def _partition_folders(folder: str) -> tuple[str, ...]:
    """The names like `year=2024` in which its path ends."""
    names = folder.rstrip("/").split("/")
    count = next(i for i, name in enumerate(reversed(names)) if "=" not in name)
    return tuple(names[len(names) - count :])


def _refuse_logged(files: Sequence[Found], seen: dict[str, set[str]], ruled: bool) -> None:
    """No table keeps Arrow files. A folder that has a manifest was looked at when it got it."""
    paths = [
        file.entry.path
        for file in files
        if not file.entry.path.endswith(".arrow") and not (ruled and file.index)
    ]
    logged_tables.refuse_logged(paths, seen)


def _data_of(listing: Listing, origin: str, problems: list[Exception] | None) -> list[Found]:
    _refuse_half_published(listing)
    # A glob that names a suffix means it.
    takes_sidecars = listing.pattern is not None and not listing.pattern.endswith("*")
    entries = [
        file
        for file in listing.files
        if is_data(name := file.name)
        or (
            takes_sidecars
            and not is_hidden(name)
            and file.path.rpartition("/")[0] not in listing.subfolders
        )
    ]
    dead = hugging_face.dead_files(entries, listing.would_show)
    resolved = manifests.resolve(
        entries,
        [folder for folder, names in listing.subfolders.items() if commit_log.FOLDER in names],
        wanted=None if listing.pattern is None else listing.would_show,
        problems=problems,
        seen=listing.manifests,
    )
    above = _partition_folders(listing.base)
    files = [
        Found(entry, above + listing.folders_of(entry), index)
        for entry, index in resolved
        if entry.path not in dead
    ]
    # A table that is made of the files later has its log at their root.
    shows_root = listing.pattern is None and not above
    ruled = shows_root and not any(map(_has_log, listing.subfolders.values()))
    _refuse_logged(files, listing.subfolders, ruled)
    splits.refuse_mixed((file.entry.path for file in files), origin)
    return files


def _has_log(subfolders: set[str]) -> bool:
    return not subfolders.isdisjoint(logged_tables.LOGS)


def _named(entries: Sequence[Entry]) -> list[Found]:
    """A list of files is often a glob's result, so it gets the same care."""
    dead = hugging_face.dead_files(entries, lambda _: False)
    if dead and len(dead) < len({entry.path for entry in entries}):
        raise ValueError(
            f"{min(dead)} is not part of the Hugging Face dataset beside it; pass the folder"
        )
    files = [
        Found(entry, _partition_folders(entry.path.rpartition("/")[0]), index)
        for entry, index in manifests.resolve_named(entries)
    ]
    _refuse_logged(files, {}, False)
    splits.refuse_mixed((entry.path for entry in entries), "The list of files")
    return files


def find(source: Any, problems: list[Exception] | None = None) -> list[Found]:
    """The live data files of paths, folders and globs, in order, and never none.

    Args:
      problems: takes the errors about a manifest's shards, which are then not raised.
    """
    paths = as_paths(source)
    if paths is None:
        raise TypeError(f"expected a path, a folder, a glob or a list of them, found {source!r}")
    known = storage.stat_many(paths) if len(paths) > 1 else {}
    others = [path for path in paths if path not in known]
    looked = storage.side_by_side(lambda path: look(path, manifest_first=len(paths) == 1), others)
    looks = {**known, **dict(zip(others, looked, strict=True))}
    entries = [each for path in paths if isinstance(each := looks[path], Entry)]
    named = iter(_named(entries))
    listings = {path: each for path, each in looks.items() if isinstance(each, Listing)}
    found = storage.side_by_side(lambda path: _data_of(listings[path], path, problems), [*listings])
    by_path = dict(zip(listings, found, strict=True))
    for path, listing in listings.items():
        if not by_path[path] and not problems:
            why = "no file matches it" if listing.pattern else "the folder holds no data files"
            raise not_found(f"{path}: {why}")
    files = [
        file for path in paths for file in (by_path[path] if path in by_path else [next(named)])
    ]
    return files if isinstance(source, list | tuple) else _below_only(files, looks[paths[0]])


def find_in(folder: str) -> list[Found]:
    """As `find`, for a folder that may be missing or hold no data."""
    try:
        shown = _whole_folder(folder, is_hidden, {})
    except FileNotFoundError:
        return []
    return _below_only(_data_of(shown, folder, None), shown)


def _below_only(files: list[Found], shown: Listing | Entry) -> list[Found]:
    """Outside a list, a path's own folders make no columns: they are the same for all rows."""
    if isinstance(shown, Entry):
        return [file._replace(folders=()) for file in files]
    count = len(_partition_folders(shown.base))
    return [file._replace(folders=file.folders[count:]) for file in files] if count else files
