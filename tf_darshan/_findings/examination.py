"""What one profile shows by itself. It is small, so it outlives the profile's tables."""

from __future__ import annotations

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from tf_darshan._findings import access, s3
from tf_darshan._findings.checkpoints import checkpoint_stall
from tf_darshan._findings.contention import Phase, phases
from tf_darshan._findings.finding import MATERIAL_SHARE, Finding
from tf_darshan._findings.slow_stage import slow_stage
from tf_darshan._model.columns import numbers
from tf_darshan._model.file_table import by_file
from tf_darshan._model.inputs import Inputs
from tf_darshan._model.stored import StoredProfile

_RULES = (
    access.many_small_files,
    access.small_reads,
    access.serial_reads,
    access.random_reads,
    access.repeated_reads,
    access.metadata_heavy,
    checkpoint_stall,
    s3.s3_stall,
)


@dataclass(frozen=True)
class Examination:
    findings: list[Finding]
    phases: list[Phase]
    unseen_bytes: int  # Mapped by a reader that does not report what it takes from the mapping.
    unplaced_seconds: float  # Busy time that may be delay too: no event tells on which thread.


_examined: WeakKeyDictionary[StoredProfile, Examination] = WeakKeyDictionary()


def examine(profile: StoredProfile) -> Examination:
    """Reads the profile's tables only the first time."""
    if not is_examined(profile):
        _examined[profile] = _examination(profile)
    return _examined[profile]


def is_examined(profile: StoredProfile) -> bool:
    return profile in _examined


def _examination(profile: StoredProfile) -> Examination:
    if not profile.seconds:
        return Examination([], [], 0, 0.0)
    inputs = Inputs(profile)
    least = MATERIAL_SHARE * profile.seconds
    findings = [found for rule in _RULES if (found := rule(inputs)) and found.seconds >= least]
    if waste := s3.s3_overfetch(inputs):
        findings.append(waste)
    if stage := slow_stage(inputs):
        findings.append(stage)
    unplaced = profile.summary.busy_seconds - profile.waiting.delay_seconds
    return Examination(
        findings, phases(inputs), _unseen_bytes(inputs), 0.0 if _is_placed(profile) else unplaced
    )


def _is_placed(profile: StoredProfile) -> bool:
    """Whether most events are from when the job was fetching input. Start-up's say nothing."""
    record, waits = profile.record, profile.trace.waits
    if not record.events.num_rows:
        return False
    if not record.dropped_events or not len(waits):
        return True
    return bool(np.median(numbers(record.events, "start_ns")) / 1e9 >= waits.starts[0])


def _unseen_bytes(inputs: Inputs) -> int:
    record = inputs.profile.record
    by_arrow = by_file(record, record.arrow, "reads") > 0
    mapped = int(inputs["bytes_mapped"][~inputs.is_program & ~by_arrow].sum())
    # Older mappings are known only by their total. Where the Arrow reader is at work they are its.
    unseen = mapped if by_arrow.any() else mapped + record.bytes_mapped_before
    return unseen if unseen >= access.SMALL_FILE else 0
