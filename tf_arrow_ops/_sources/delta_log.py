"""Holds the files of a pyarrow dataset against the log of the Delta table that they lie in."""

import contextlib
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

import tf_ingest_storage as storage
from tf_arrow_ops._sources.logged_tables import roots
from tf_arrow_ops._sources.source import blaming

_ENTRY = re.compile(r".*/(\d{20})\.(json|checkpoint\.parquet)")


def _entries(filesystem: Any, root: str) -> list[str]:
    from pyarrow.fs import FileSelector

    with contextlib.suppress(Exception):  # Anyone's filesystem, which may refuse in its own way.
        log = FileSelector(storage.join(root, "_delta_log"), allow_not_found=True)
        return [entry.path for entry in filesystem.get_file_info(log)]
    return []


def _actions(filesystem: Any, path: str) -> Iterator[tuple[str, bool]]:
    """Each file that a commit or a checkpoint names, and whether all its rows count from then."""
    import pyarrow.parquet as pq

    with blaming(path), filesystem.open_input_file(path) as file:
        if path.endswith(".json"):
            try:
                actions = [json.loads(line) for line in file.read().splitlines() if line.strip()]
            except ValueError as error:
                raise pa.ArrowInvalid(f"the Delta log is damaged: {error}") from error
        else:
            columns = ["add.path", "add.deletionVector"]
            actions = pq.ParquetFile(file).read(columns).to_pylist()
    for kind in ("remove", "add"):  # A commit may remove a file and add it again.
        for each in filter(None, (action.get(kind) for action in actions)):
            yield unquote(each["path"]), kind == "add" and not each.get("deletionVector")


def _dead(filesystem: Any, entries: Sequence[str], names: Sequence[str]) -> list[str]:
    """Where only a part of the log is understood, only the files that this part removes."""
    log = sorted((int(found[1]), path) for path in entries if (found := _ENTRY.fullmatch(path)))
    start = max((i for i, (_, path) in enumerate(log) if path.endswith(".parquet")), default=0)
    paths = [path for _, path in log[start:]]
    steps = storage.side_by_side(lambda path: list(_actions(filesystem, path)), paths)
    counts = dict(action for step in steps for action in step)
    # A checkpoint that names no file may have them in other files.
    is_whole = bool(log) and (bool(steps[0]) if paths[0].endswith(".parquet") else log[0][0] == 0)
    is_whole &= not any(name.startswith("/") or ":/" in name for name in counts)
    return [name for name in names if not counts.get(name, not is_whole)]


def refuse_dead(files: Sequence[tuple[Any, str]]) -> None:
    """Takes pyarrow filesystems with paths in them.

    deltalake's filesystem starts at the table, so its datasets pass, of whatever version.
    """
    filesystems, names = {}, defaultdict(list)
    for filesystem, path in files:
        folder, _, name = path.rpartition("/")
        for root, below in roots(folder) if folder else ():
            filesystems[root] = filesystem
            names[root].append(below + name)
    logs = storage.side_by_side(lambda root: _entries(filesystems[root], root), [*names])
    for root, entries in zip(names, logs, strict=True):
        if entries and (dead := _dead(filesystems[root], entries, names[root])):
            raise ValueError(
                f"{root} is a Delta table, and its file {dead[0]} holds deleted or uncommitted "
                "rows; pass deltalake.DeltaTable(PATH).to_pyarrow_dataset()"
            )
