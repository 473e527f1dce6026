"""Refuses the folders of table formats and streaming sinks, whose live files only a log knows."""

import contextlib
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import tf_ingest_storage as storage

_AS_LISTED = "pass pyarrow.dataset.dataset(LIVE_FILES)"


class _Format(NamedTuple):
    what: str
    log: str  # A folder at the table's root.
    entries: str  # What one name in the log is like.
    data: str  # How the path of a data file starts, from the root.
    remedy: str


_FORMATS = (
    _Format(
        "a Delta table",
        "_delta_log",
        "",
        "",
        "pass deltalake.DeltaTable({root!r}).to_pyarrow_dataset()",
    ),
    _Format(
        "the output of a Spark stream",
        "_spark_metadata",
        "",
        "",
        _AS_LISTED + ", with the files of spark.read.parquet({root!r}).inputFiles()",
    ),
    _Format("a Hudi table", ".hoodie", "", "", "pass the table that Hudi's library reads"),
    _Format(
        "an Iceberg table",
        "metadata",
        r".*\.metadata\.json",
        "data/",
        "pass PyIceberg's table.scan().to_arrow(), or if no row was deleted in place, "
        "pyarrow.dataset.dataset() of the files in table.scan().plan_files()",
    ),
    _Format(
        "a Paimon table",
        "snapshot",
        r"snapshot-\d",
        r"(.*/)?bucket-\d+/",
        "pass the table that Paimon's library reads",
    ),
)
LOGS = frozenset(each.log for each in _FORMATS)
# Their logs are in a database, so only their names show them.
_BY_NAME = {
    "a DuckLake table": re.compile(r"/ducklake-[0-9a-f-]{36}[^/]*$"),
    "a transactional Hive table": re.compile(r"/(base|(delete_)?delta_\d{7,})_\d{7,}(_v?\d+)*/"),
}
_DATABRICKS = re.compile(r"-tid-(\d+)-[^/]*$")


def _names(folder: str) -> list[str]:
    """A key that may read one prefix is often refused everything above it."""
    with contextlib.suppress(FileNotFoundError, NotADirectoryError, PermissionError):
        return [entry.name for entry in storage.list_folder(folder)]
    return []


def roots(folder: str) -> Iterator[tuple[str, str]]:
    """The folder and each above it, with the way back down. No table has data in a hidden one."""
    below = ""
    while True:
        yield folder or "/", below
        folder, slash, name = folder.rpartition("/")
        if not slash or folder.endswith("/") or (name.startswith(("_", ".")) and "=" not in name):
            return
        below = f"{name}/{below}"


def _refusal(path: str, what: str, remedy: str) -> ValueError:
    return ValueError(
        f"{path} is {what}, whose folders may hold deleted or uncommitted rows; {remedy}"
    )


def _refuse_uncommitted(folder: str, names: set[str]) -> None:
    """Databricks notes each job's start, and the files that its commit adds and removes."""
    markers = set(_names(folder))
    dead = {
        name
        for name in names
        if (job := _DATABRICKS.search(name))
        and f"_started_{job[1]}" in markers
        and f"_committed_{job[1]}" not in markers
    }
    for marker in markers:
        if marker.startswith("_committed_"):
            with contextlib.suppress(LookupError, RecursionError, TypeError, ValueError):
                commit = json.loads(storage.read(storage.join(folder, marker)))
                dead |= names.intersection(commit["removed"])
                own = f"-tid-{marker.removeprefix('_committed_')}-"
                dead |= {name for name in names if own in name}.difference(commit["added"])
    if dead:
        raise ValueError(
            f"{storage.join(folder, min(dead))} was replaced or never committed by Databricks; "
            f"run VACUUM on the folder, or {_AS_LISTED}"
        )


def refuse_logged(paths: Sequence[str], seen: Mapping[str, set[str]]) -> None:
    """Raises ValueError if a file is in such a table. `seen` has the subfolders of some folders."""
    folders: dict[str, set[str]] = {}
    for path in paths:
        folder, _, name = path.rpartition("/")
        folders.setdefault(folder, set()).add(name)
        for what, pattern in _BY_NAME.items():
            if pattern.search(path):
                raise _refusal(path, f"part of {what}", "pass the table that its engine reads")
    for folder, names in folders.items():
        if any(map(_DATABRICKS.search, names)):
            _refuse_uncommitted(folder, names)
    linked = [os.path.realpath(folder or "/") for folder in folders if storage.is_local(folder)]
    suspects = dict.fromkeys(
        (root, each)
        for folder in dict.fromkeys([*folders, *linked])
        for root, below in roots(folder)
        for each in _FORMATS
        if (root not in seen or each.log in seen[root]) and re.match(each.data, below)
    )
    logs = [storage.join(root, each.log) for root, each in suspects]
    is_local = all(map(storage.is_local, logs))
    listings = map(_names, logs) if is_local else storage.side_by_side(_names, logs)
    for (root, each), entries in zip(suspects, listings, strict=True):
        if any(re.match(each.entries, name) for name in entries):
            raise _refusal(root, each.what, each.remedy.format(root=root))
