"""Hugging Face's folders, in which old shards and the results of `map` lie beside the data."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Sequence

import tf_ingest_storage as storage
from tf_arrow_ops._format.commit_log import writer_of
from tf_arrow_ops._sources import splits
from tf_ingest._status import Code, Status
from tf_ingest_storage import Entry

_THEIRS = re.compile(r"(data-\d{5}-of-\d{5}|dataset|cache-.*)\.arrow")


def _saved_names(folder: str) -> list[str] | None:
    """The files that `save_to_disk` wrote last."""
    path = storage.join(folder, "state.json")
    try:
        state = json.loads(storage.read(path))
        names = [str(file["filename"]) for file in state["_data_files"]]
    except (FileNotFoundError, KeyError, TypeError):  # Another tool's.
        return None
    except (RecursionError, ValueError) as error:
        raise Status(Code.DATA_LOSS, f"{path}: {error}").exception() from error
    if state.get("_indices_data_files"):
        raise ValueError(f"{folder} picks its rows by an index; pass datasets.load_from_disk(...)")
    return names


def _refuse_dataset_dict(folders: Sequence[str]) -> None:
    members = defaultdict(list)
    for folder in folders:
        parent, _, name = folder.rpartition("/")
        members[parent].append(name)
    for parent, names in members.items():
        if len(names) > 1 and storage.find(storage.join(parent, "dataset_dict.json")):
            raise splits.mixed(f"The Hugging Face dataset {parent}", *names[:2])


def dead_files(entries: Sequence[Entry], wanted: Callable[[str], bool]) -> set[str]:
    """The paths that are not their folder's data. Raises if a `wanted` one that is, is missing."""
    theirs = (entry.path for entry in entries if _THEIRS.fullmatch(entry.name))
    folders = list(dict.fromkeys(path.rpartition("/")[0] for path in theirs))
    if not folders:
        return set()
    _refuse_dataset_dict(folders)
    present: dict[str, set[str]] = defaultdict(set)
    for folder, _, name in (entry.path.rpartition("/") for entry in entries):
        if not writer_of(name):  # What `write_dataset` has appended is its manifest's to judge.
            present[folder].add(name)
    dead = set()
    for folder, saved in zip(folders, storage.side_by_side(_saved_names, folders), strict=True):
        names = present[folder]
        if saved is None:  # The cache that `load_dataset` keeps has no list of its files.
            is_theirs = storage.find(storage.join(folder, "dataset_info.json"))
            saved = [name for name in names if not (is_theirs and name.startswith("cache-"))]
        for path in (storage.join(folder, name) for name in saved if name not in names):
            if wanted(path):
                message = f"{path}: state.json lists this file, but it is missing"
                raise Status(Code.NOT_FOUND, message).exception()
        dead |= {storage.join(folder, name) for name in names.difference(saved)}
    return dead
