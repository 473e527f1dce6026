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
    captures: list[list[Profile]] = []
    recent: list[list[Profile]] = []  # Those that a process may still join, newest first.
    for profile in sorted(profiles, key=lambda profile: profile.start_time):
        recent = [
            capture for capture in recent if _lateness(profile, capture) <= _RANK_SKEW_SECONDS
        ]
        beside = [capture for capture in recent if _ran_beside(profile, capture)]
        if beside:
            min(beside, key=lambda capture: capture[0].run != profile.run).append(profile)
        else:
            captures.append([profile])
            recent.insert(0, captures[-1])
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


def _lateness(profile: Profile, capture: Sequence[Profile]) -> float:
    return profile.start_time - max(other.start_time + other.seconds for other in capture)


def _ran_beside(profile: Profile, capture: Sequence[Profile]) -> bool:
    """`profile` starts no earlier than any member of `capture`."""
    if profile.job_id != capture[0].job_id:
        return False
    if all(other.rank != profile.rank for other in capture):
        return True  # Ranks may each have a log folder of their own.
    return (
        _lateness(profile, capture) < 0
        and profile.run == capture[0].run
        and all(process_of(other) != process_of(profile) for other in capture)
    )
