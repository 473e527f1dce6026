"""Sets the files that a listing found against the manifests of their folders.

A manifest says which shards count and in what order, and saves opening each. It is never believed
over the listing: a file that is gone is an error, and one that has changed is opened afresh.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

import tf_ingest_storage as storage
from tf_arrow_ops._format.commit_log import NO_HEAD, SHARD, CommitLog, Look, Snapshot, writer_of
from tf_arrow_ops._format.manifest import ListedFile
from tf_arrow_ops._library.binding import FileIndex, FileVersion
from tf_arrow_ops._sources.damage import with_loss
from tf_ingest._status import Code, Status
from tf_ingest_storage import Entry

# A file, with its index if a manifest has it.
Resolved = tuple[Entry, FileIndex | None]
_INDEX = "`python -m tf_arrow_ops index`"


def resolve(
    entries: Sequence[Entry],
    folders: Iterable[str] = (),
    *,
    wanted: Callable[[str], bool] | None = None,
    problems: list[Exception] | None = None,
    seen: Mapping[str, Snapshot] | None = None,
) -> list[Resolved]:
    """The files to read, of the data files that a listing gave in order of name.

    Args:
      folders: those in which the listing showed a manifest.
      wanted: for a glob, which sees a part of each folder, whether it would match a path.
      problems: takes the errors about missing, changed and unknown shards, which are then not
        raised. Such shards are given if they exist.
      seen: manifests that were read just before the listing, by folder.
    """
    resolved: list[Resolved] = [(entry, None) for entry in entries]
    managed = {*folders, *_folders_of_shards(entries, of_any_version=wanted is not None)}
    if not managed:
        return resolved
    # The deepest come first, so that a file is ruled by the manifest that is nearest to it.
    by_depth = defaultdict(list)
    for folder in managed:
        by_depth[folder.count("/")].append(folder)
    dropped: set[str] = set()  # A manifest further up must not bring these back.

    def counts(path: str) -> bool:
        return path not in dropped and (wanted is None or wanted(path))

    for depth in sorted(by_depth, reverse=True):
        dropped |= {entry.path for entry in entries} - {entry.path for entry, _ in resolved}
        resolved = _resolve_level(resolved, sorted(by_depth[depth]), counts, problems, seen or {})
    return resolved


def resolve_named(entries: Sequence[Entry]) -> list[Resolved]:
    """For files that were named one by one. All are kept, in their order."""
    folders = _folders_of_shards(entries, of_any_version=False)
    snapshots = dict(zip(folders, storage.side_by_side(_if_allowed, folders), strict=True))
    listed = {
        storage.join(folder, file.name): file
        for folder, snapshot in snapshots.items()
        for file in snapshot.files
    }
    resolved: list[Resolved] = []
    for entry in entries:
        file, snapshot = listed.get(entry.path), snapshots.get(_parent(entry.path))
        if not file and snapshot and snapshot.hides(entry.name, entry.etag):
            raise ValueError(
                f"{entry.path} was never committed, or has been replaced; pass its folder, "
                "or a glob, to read the shards that count"
            )
        resolved.append((entry, _index(entry, file) if file else None))
    return resolved


def _parent(path: str) -> str:
    return path.rpartition("/")[0] or "/"


def _folders_of_shards(entries: Sequence[Entry], *, of_any_version: bool) -> list[str]:
    is_ours = SHARD.fullmatch if of_any_version else writer_of
    folders: dict[str, None] = {}
    for entry in entries:
        folder, _, name = entry.path.rpartition("/")
        if folder not in folders and is_ours(name):
            folders[folder] = None
    return [folder or "/" for folder in folders]


def _snapshot(folder: str) -> Snapshot:
    return CommitLog(folder).snapshot()


def _if_allowed(folder: str) -> Snapshot:
    """A key that may get objects and not list them can still read the files that it names."""
    try:
        return _snapshot(folder)
    except PermissionError:
        return Snapshot(Look({}, {}, {}), NO_HEAD, [])


def _resolve_level(
    found: list[Resolved],
    folders: list[str],
    wanted: Callable[[str], bool],
    problems: list[Exception] | None,
    seen: Mapping[str, Snapshot],
) -> list[Resolved]:
    """For folders of one depth, of which none can be inside another."""
    slashes = storage.join(folders[0], "").count("/")
    inside: dict[str, list[Resolved]] = {storage.join(folder, ""): [] for folder in folders}
    order: dict[str, Resolved | None] = {}  # None stands for all of a folder's files.
    prefix = "\0"
    for each in found:
        path = each[0].path
        if not path.startswith(prefix):
            prefix = "/".join(path.split("/")[:slashes]) + "/"
        if prefix in inside:
            inside[prefix].append(each)
            order[prefix] = None
        else:
            order[path] = each
    outcomes = storage.side_by_side(
        lambda prefix: _resolve_folder(prefix, inside[prefix], wanted, seen.get(prefix[:-1])),
        list(inside),
    )
    for prefix, (files, errors) in zip(list(inside), outcomes, strict=True):
        if errors and problems is None:
            raise _with_count(errors)
        if problems is not None:
            problems += errors
        inside[prefix] = files
        order.setdefault(prefix)
    return [file for key, each in order.items() for file in ([each] if each else inside[key])]


def _with_count(errors: list[Exception]) -> Exception:
    if len(errors) == 1:
        return errors[0]
    first = Status.of(errors[0])
    more = f"{len(errors) - 1} more files are wrong; `python -m tf_arrow_ops verify` names them"
    return Status(first.code, f"{first.message}. {more}").exception()


def _resolve_folder(
    prefix: str, found: list[Resolved], wanted: Callable[[str], bool], seen: Snapshot | None
) -> tuple[list[Resolved], list[Exception]]:
    """A manifest that is read after the listing has a claim for each unfinished shard in that."""
    present = {each[0].path[len(prefix) :]: each for each in found}
    if seen and not seen.look.latest:  # It lists no file, so it cannot tell that one has gone.
        seen = None
    doubted: set[str] = set()
    while True:  # A writer may be at work, so only what is wrong at two looks counts as wrong.
        snapshot, seen = seen or _snapshot(prefix[:-1] or "/"), None
        listed = {f.name: f for f in snapshot.files if wanted(prefix + f.name)}
        unlisted = {
            name: each
            for name, each in present.items()
            if name not in listed and not snapshot.hides(name, each[0].etag)
        }
        strangers = list(filter(SHARD.fullmatch if snapshot.look.latest else writer_of, unlisted))
        missing = [name for name in listed if name not in present]
        now = storage.stat_many(prefix + name for name in missing + strangers)
        for name in missing + strangers:
            if prefix + name in now:
                present[name] = now[prefix + name], None
            elif name in present:
                del present[name], unlisted[name]
        missing = [name for name in missing if name not in present]
        strangers = [name for name in strangers if name in present]
        if doubted.issuperset(missing + strangers):
            break
        doubted = {*missing, *strangers}

    errors = [
        with_loss(_missing(prefix + name), prefix + name, listed[name].size) for name in missing
    ]
    if snapshot.look.latest:  # Shards that were copied with no manifest are plain files.
        errors += [_stranger(prefix + name) for name in strangers]
    files: list[Resolved] = []
    for name, file in listed.items():
        if each := present.get(name):
            entry, index = each
            if file.etag is None and file.size != entry.size:
                errors.append(with_loss(_changed(entry, file), entry.path, file.size))
            files.append((entry, index or _index(entry, file)))
    return [*files, *unlisted.values()], errors


def _index(entry: Entry, file: ListedFile) -> FileIndex | None:
    if not file.header or file.size != entry.size or file.etag not in (None, entry.etag):
        return None
    return FileIndex(
        FileVersion(entry.path, entry.size, entry.etag),
        file.format,
        file.header,
        file.header,
        file.dictionaries,
        file.batches,
        file.checksums,
        file.compressed,
    )


def _missing(path: str) -> Exception:
    message = (
        f"{path}: the manifest lists this file, but it is missing. Restore it, or run {_INDEX} "
        "on the dataset to go on without its rows"
    )
    return Status(Code.NOT_FOUND, message).exception()


def _stranger(path: str) -> Exception:
    return ValueError(
        f"{path}: the manifest does not list this shard, so it may be from another dataset or an "
        f"earlier one. Remove it, or run {_INDEX} on the dataset to add its rows"
    )


def _changed(entry: Entry, file: ListedFile) -> Exception:
    message = (
        f"{entry.path}: truncated or replaced: it was written with {file.size} bytes and has "
        f"{entry.size}. Restore it, or run {_INDEX} on the dataset if the change is meant"
    )
    return Status(Code.DATA_LOSS, message).exception()
