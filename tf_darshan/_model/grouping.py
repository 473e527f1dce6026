"""Which profiles belong together, and their figures added up."""

from __future__ import annotations

from collections.abc import Sequence

import pyarrow as pa

from tf_darshan._model.columns import sum_by
from tf_darshan._model.profile import Profile
from tf_darshan._model.summary import Summary, merge_summaries
from tf_darshan._model.waiting import Waiting, merge_waiting

Process = tuple[int, str, int]
_RANK_SKEW_SECONDS = 2.0  # Ranks of one job may miss each other's short captures by this much.


def process_of(profile: Profile) -> Process:
    return profile.rank, profile.host, profile.pid


def by_process(profiles: Sequence[Profile]) -> dict[Process, list[Profile]]:
    """Each process's profiles, in order of rank."""
    groups: dict[Process, list[Profile]] = {}
    for profile in sorted(profiles, key=process_of):
        groups.setdefault(process_of(profile), []).append(profile)
    return groups


def by_capture(profiles: Sequence[Profile]) -> list[list[Profile]]:
    """The processes that were captured together, oldest capture first, in order of rank.

    Each process names its folder after its own clock, so this goes by time and not by name.
    """
    runs: dict[str, list[list[Profile]]] = {}
    for profile in profiles:
        runs.setdefault(profile.run, []).append([profile])
    # Ranks may each have a log folder of their own, but those that share one belong together first.
    captures = _joined([capture for run in runs.values() for capture in _joined(run)])
    return [sorted(capture, key=process_of) for capture in captures]


def by_job(profiles: Sequence[Profile]) -> list[list[list[Profile]]]:
    """The captures of each execution of a job: those of one run that share a process."""
    jobs: list[list[list[Profile]]] = []
    job_of: dict[tuple[str, Process], int] = {}
    for capture in by_capture(profiles):
        keys = [(profile.run, process_of(profile)) for profile in capture]
        job = next((job_of[key] for key in keys if key in job_of), len(jobs))
        if job == len(jobs):
            jobs.append([])
        jobs[job].append(capture)
        job_of.update(dict.fromkeys(keys, job))
    return jobs


def summarize(profiles: Sequence[Profile]) -> Summary:
    return merge_summaries([profile.summary for profile in profiles])


def waiting(profiles: Sequence[Profile]) -> Waiting:
    return merge_waiting([profile.waiting for profile in profiles])


def ops(profiles: Sequence[Profile]) -> pa.Table:
    return sum_by(pa.concat_tables([p.ops for p in profiles]), ["op"], order="io_seconds")


def _joined(groups: list[list[Profile]]) -> list[list[Profile]]:
    """Each group's first member is its earliest."""
    captures: list[list[Profile]] = []
    recent: list[list[Profile]] = []  # Those that a group may still join, newest first.
    for group in sorted(groups, key=lambda group: group[0].start_time):
        recent = [each for each in recent if _lateness(group, each) <= _RANK_SKEW_SECONDS]
        if capture := next((each for each in recent if _ran_beside(group, each)), None):
            capture += group
        else:
            captures.append(group)
            recent.insert(0, group)
    return captures


def _lateness(group: Sequence[Profile], capture: Sequence[Profile]) -> float:
    return group[0].start_time - max(other.start_time + other.seconds for other in capture)


def _ran_beside(group: Sequence[Profile], capture: Sequence[Profile]) -> bool:
    if group[0].job_id != capture[0].job_id:
        return False
    if {each.rank for each in group}.isdisjoint(each.rank for each in capture):
        return True
    return (
        _lateness(group, capture) < 0
        and group[0].run == capture[0].run
        and set(map(process_of, group)).isdisjoint(map(process_of, capture))
    )
