"""Which files to stage, and what that should gain."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

import tf_ingest_storage as storage
from tf_darshan._model.columns import RunningTable, is_in, merged_by, numbers
from tf_darshan._model.cost_model import Cost, estimate_seconds
from tf_darshan._model.file_table import passes
from tf_darshan._model.inputs import Inputs
from tf_darshan._model.intervals import Floats
from tf_darshan._model.scope import as_on_disk, is_under
from tf_darshan._model.stored import StoredProfile
from tf_darshan._staging.tier import Tier

FAST_TIER = Cost(fixed=100e-6, per_byte=1 / 2e9)  # A local SSD.


class PlanError(ValueError):
    """The profiles do not say enough about the files."""


@dataclass(frozen=True)
class Candidates:
    """Files, and the thread time that reading each one costs."""

    paths: list[str]
    sizes: Floats
    seconds: Floats
    fast_seconds: Floats  # What the same reading would cost on the fast tier.
    delay_share: float  # Of the job's time, the part in which these files held it up.


@dataclass(frozen=True)
class Plan:
    paths: list[str]  # The most time saved for each byte comes first.
    staged_bytes: int
    time_share: float  # Of the candidates' reading time, the part that staging removes.
    gain: float  # 0.19 is 19% more bandwidth.


class Measurements:
    """Collects the data files of several profiles, without keeping the profiles."""

    def __init__(self, tier: Tier) -> None:
        self._tier = tier
        self._tables = RunningTable(functools.partial(merged_by, keys=["path"], greatest=["size"]))
        self._seconds = 0.0

    def add(self, profile: StoredProfile) -> None:
        inputs = Inputs(profile)
        columns = {
            "path": inputs.paths,
            "size": inputs.sizes,
            "bytes_read": inputs["bytes_read"],
            "seconds": inputs.seconds,
            "delay": inputs.seconds * inputs.delay_factor,
        }
        data = inputs.is_data & is_in(inputs.files, "kind", ["file", "object"])
        in_tier = data & is_under(inputs.paths, self._tier.directory)
        if any(map(self._tier.is_copy, inputs.paths.filter(in_tier).to_pylist())):
            return  # It hides the cost of the very files that are most worth staging.
        self._tables.add(pa.table(columns).filter(data & ~in_tier))
        self._seconds += profile.seconds

    def seen(self) -> Candidates:
        """The files that the job read, each with the time that was measured for it."""
        files = self._files()
        if not files.num_rows:
            raise PlanError("the profiles show no data file being read")
        rounds = np.maximum(passes(files), 1)
        return Candidates(
            [as_on_disk(path) for path in files["path"].to_pylist()],
            numbers(files, "size").astype(np.float64),
            numbers(files, "seconds"),
            rounds * FAST_TIER.seconds(numbers(files, "bytes_read") / rounds),
            self._delay_share(files),
        )

    def whole(self, folder: str, entries: Iterable[storage.Entry]) -> Candidates:
        """Every file of a data set, read once, at the cost that those seen in it had."""
        files = self._files()
        files = files.filter(is_under(files["path"].combine_chunks(), folder))
        if not files.num_rows:
            raise PlanError(f"the profiles show no file under {folder} being read")
        rounds = np.maximum(passes(files), 1)
        listed = [entry for entry in entries if entry.size]
        sizes = np.array([entry.size for entry in listed], np.float64)
        paths = [entry.path for entry in listed]
        # A file that the capture cut short still shows the cost of the bytes that it did see.
        moved, taken = numbers(files, "bytes_read") / rounds, numbers(files, "seconds") / rounds
        seconds = estimate_seconds(moved, taken, sizes)
        return Candidates(paths, sizes, seconds, FAST_TIER.seconds(sizes), self._delay_share(files))

    def _files(self) -> pa.Table:
        if not self._tables:
            raise PlanError("these profiles were taken with staging; use one from before it")
        return self._tables.result().sort_by("path")  # So that every rank plans alike.

    def _delay_share(self, files: pa.Table) -> float:
        return min(1.0, float(numbers(files, "delay").sum()) / max(self._seconds, 1e-9))


def choose(candidates: Candidates, budget: int) -> Plan:
    """Takes files in order of time for each byte, passing over those that no longer fit."""
    density = candidates.seconds / np.maximum(candidates.sizes, 1)
    order = np.lexsort((candidates.sizes, -density))
    chosen, room = [], budget
    for row, size in zip(order.tolist(), candidates.sizes[order].tolist(), strict=True):
        if size <= room:
            chosen.append(row)
            room -= size
    return _predict(candidates, chosen)


def _predict(candidates: Candidates, rows: Sequence[int]) -> Plan:
    chosen = np.array(rows, np.intp)
    sizes = candidates.sizes[chosen]
    saved = np.maximum(candidates.seconds[chosen] - candidates.fast_seconds[chosen], 0).sum()
    time_share = float(saved / max(candidates.seconds.sum(), 1e-9))
    gain = 1 / max(1 - time_share * candidates.delay_share, 1e-9) - 1
    return Plan([candidates.paths[row] for row in rows], int(sizes.sum()), time_share, gain)
