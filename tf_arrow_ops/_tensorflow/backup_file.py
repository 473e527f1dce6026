"""A backup as it is stored: one serialized object, so that weights and position never part."""

import contextlib
import dataclasses
import os
import re
from typing import Any

import numpy as np

import tf_ingest_storage as storage
from tf_arrow_ops._objects import dump, load
from tf_arrow_ops._plan.schedule import as_integer
from tf_arrow_ops._tensorflow.model_state import ModelState
from tf_arrow_ops._tensorflow.passes import Passes

_VERSION = 1
_NAME = "backup.arrow"
_OF_KERAS = "training_metadata.json"
_UNFINISHED = re.compile(r"\.[0-9a-f]{32}\.partial")


@dataclasses.dataclass
class Backup:
    facts: dict[str, Any]
    seed: int
    passes: int  # Of the dataset, and the steps taken from the next.
    step: int
    epoch: int  # Of `fit`, and the steps done in it.
    steps_done: int
    state: dict[str, list[np.ndarray]]
    trained: dict[str, list[int]]  # See ModelState.
    metrics: list[np.ndarray]


def facts_of(passes: Passes, steps_per_epoch: int | None, distributed_over: int) -> dict[str, Any]:
    """What a run must share with the one that it continues."""
    facts: dict[str, Any] = {**passes.schedule.facts, "steps_per_epoch": steps_per_epoch}
    del facts["the worker's index"]
    if passes.sampling.equal_steps:
        facts["the global batch"] = facts.pop("batch_size") * facts.pop("the number of workers")
    elif passes.sampling.shard is None:
        facts["the number of workers"] = distributed_over
    return facts


def _variable_differences(backup: Backup, name: str, variables: list[Any]) -> list[str]:
    saved = backup.state.get(name, [])
    if len(saved) != len(variables):
        return [f"the {name} had {len(saved)} variables and has {len(variables)}"]
    return [
        f"{variable.path} had shape {value.shape} and has {tuple(variable.shape)}"
        for variable, value in zip(variables, saved, strict=True)
        if value.shape != tuple(variable.shape)
    ][:1]


def _differences(backup: Backup, facts: dict[str, Any], state: ModelState) -> list[str]:
    """If all else fits, this builds the optimizers, in order to compare them."""
    found = [
        f"the {name} changed" if isinstance(now, str) else f"{name} was {was} and is {now}"
        for name, now in facts.items()
        if (was := backup.facts.get(name, now)) != now
    ] + _variable_differences(backup, "model", state.variables()["model"])
    if found:
        return found
    state.build_optimizers(backup.trained)
    for name, variables in state.variables().items():
        found += _variable_differences(backup, name, variables)
    return found


class BackupFolder:
    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self._folder = storage.normalize(folder)
        self._path = storage.join(self._folder, _NAME)
        # For a shuffle with no seed: one that all workers agree on, and that differs between runs.
        self.first_seed = as_integer(self._folder)

    def load(self, facts: dict[str, Any], state: ModelState) -> Backup | None:
        """None only if the storage says that there is none."""
        entry = storage.find(self._path)
        if entry is None:
            if storage.find(storage.join(self._folder, _OF_KERAS)):
                raise ValueError(
                    f"{self._folder} holds a backup of keras.callbacks.BackupAndRestore, which has "
                    "no position in the input. Finish that run with it, or use another folder"
                )
            return None
        backup = self._parse(load(self._path))
        if differences := _differences(backup, facts, state):
            raise ValueError(
                f"the backup in {self._folder} does not fit this run: {'; '.join(differences)}. "
                "Run with the same data and arguments, or use another folder to start anew"
            )
        self._remove_unfinished(before=entry.mtime_ns)
        return backup

    def _parse(self, stored: Any) -> Backup:
        version = stored.pop("version", None) if isinstance(stored, dict) else None
        if isinstance(version, int) and version > _VERSION:
            raise ValueError(f"{self._path} is a backup of version {version}; upgrade tf-ingest")
        if version != _VERSION or set(stored) != {f.name for f in dataclasses.fields(Backup)}:
            raise ValueError(f"{self._path} is not a backup of arrow_ops.BackupAndRestore")
        return Backup(**stored)

    def save(self, backup: Backup) -> None:
        storage.make_directories(self._folder)
        dump({"version": _VERSION, **vars(backup)}, self._path)

    def _remove_unfinished(self, *, before: int) -> None:
        """What a writer that was killed left. A later one may belong to a worker that is alive."""
        for entry in storage.list_folder(self._folder):
            if _UNFINISHED.fullmatch(entry.name) and entry.mtime_ns < before:
                storage.remove(entry.path)

    def delete(self) -> None:
        """Leaves whatever else is in the folder."""
        with contextlib.suppress(FileNotFoundError):  # Another worker was first.
            self._remove_unfinished(before=storage.stat(self._path).mtime_ns)
        storage.remove(self._path)
        if storage.is_local(self._folder):
            with contextlib.suppress(OSError):
                os.rmdir(self._folder)
