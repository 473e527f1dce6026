"""Which profiles belong together, and their figures added up."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import pyarrow as pa

from tf_darshan._counters import Counters
from tf_darshan._model.columns import sum_by
from tf_darshan._model.intervals import Intervals
from tf_darshan._model.stored import StoredProfile
from tf_darshan._model.summary import Summary, merge_summaries
from tf_darshan._model.used_files import UsedFiles
from tf_darshan._model.waiting import Waiting, merge_waiting

Process = tuple[int, str, int]
_Part = TypeVar("_Part", StoredProfile, Counters)
_RANK_SKEW_SECONDS = 2.0  # Ranks of one job may miss each other's short captures by this much.


def process_of(profile: StoredProfile | Counters) -> Process:
    return profile.rank, profile.host, profile.pid


def by_process(profiles: Sequence[StoredProfile]) -> dict[Process, list[StoredProfile]]:
    """Each process's profiles, in order of rank."""
    groups: dict[Process, list[StoredProfile]] = {}
    for profile in sorted(profiles, key=process_of):
        groups.setdefault(process_of(profile), []).append(profile)
    return groups


def by_capture(profiles: Sequence[_Part]) -> list[list[_Part]]:
    """The processes that were captured together, oldest capture first, in order of rank.

    Each process names its folder after its own clock, so this goes by time and not by name.
    """
    runs: dict[str, list[list[_Part]]] = {}
    for profile in profiles:
        runs.setdefault(profile.run, []).append([profile])
    # Ranks may each have a log folder of their own, but those that share one belong together first.
    captures = _joined([capture for run in runs.values() for capture in _joined(run)])
    return [sorted(capture, key=process_of) for capture in captures]


def by_job(profiles: Sequence[StoredProfile]) -> list[list[list[StoredProfile]]]:
    """The captures of each execution of a job: those of one run that share a process."""
    jobs: list[list[list[StoredProfile]]] = []
    job_of: dict[tuple[str, Process], int] = {}
    for capture in by_capture(profiles):
        keys = [(profile.run, process_of(profile)) for profile in capture]
        job = next((job_of[key] for key in keys if key in job_of), len(jobs))
        if job == len(jobs):
            jobs.append([])
        jobs[job].append(capture)
        job_of.update(dict.fromkeys(keys, job))
    return jobs


def summarize(profiles: Sequence[StoredProfile]) -> Summary:
    """A file that several of them used counts once."""
    parts = [profile.summary for profile in profiles]
    if len(parts) == 1:
        return parts[0]
    return merge_summaries(parts, used_files(profiles), captured(profiles).seconds)


def used_files(profiles: Sequence[StoredProfile]) -> UsedFiles:
    return UsedFiles.merged([profile.used_files for profile in profiles])


def captured(profiles: Sequence[StoredProfile | Counters]) -> Intervals:
    """The times in which at least one of them was being captured."""
    starts = np.array([profile.start_time for profile in profiles])
    return Intervals.union(starts, starts + [profile.seconds for profile in profiles])


def waiting(profiles: Sequence[StoredProfile]) -> Waiting:
    return merge_waiting([profile.waiting for profile in profiles])


def ops(profiles: Sequence[StoredProfile]) -> pa.Table:
    return sum_by(pa.concat_tables([p.ops for p in profiles]), ["op"], order="io_seconds")


def _joined(groups: list[list[_Part]]) -> list[list[_Part]]:
    """Each group's first member is its earliest."""
    captures: list[list[_Part]] = []
    recent: list[list[_Part]] = []  # Those that a group may still join, newest first.
    for group in sorted(groups, key=lambda group: group[0].start_time):
        recent = [each for each in recent if _lateness(group, each) <= _RANK_SKEW_SECONDS]
        if capture := next((each for each in recent if _ran_beside(group, each)), None):
            capture += group
        else:
            captures.append(group)
            recent.insert(0, group)
    return captures


def _lateness(group: Sequence[_Part], capture: Sequence[_Part]) -> float:
    return group[0].start_time - max(other.start_time + other.seconds for other in capture)


def _ran_beside(group: Sequence[_Part], capture: Sequence[_Part]) -> bool:
    if group[0].job_id != capture[0].job_id:
        return False
    if {each.rank for each in group}.isdisjoint(each.rank for each in capture):
        return True
    return (
        _lateness(group, capture) < 0
        and group[0].run == capture[0].run
        and set(map(process_of, group)).isdisjoint(map(process_of, capture))
    )
