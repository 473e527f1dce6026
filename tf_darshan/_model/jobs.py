"""Each execution of a job: the counters of its ranks, and the captures made meanwhile."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tf_darshan._counters import COLUMNS, Counters
from tf_darshan._model.grouping import (
    by_capture,
    by_job,
    by_process,
    captured,
    process_of,
    waiting,
)
from tf_darshan._model.intervals import Floats
from tf_darshan._model.stored import StoredProfile

_LONGEST_UNSAVED = 60.0  # Seconds by which a running job may be ahead of its counters.


@dataclass(frozen=True, eq=False)
class Job:
    """Without counters, its figures are only those of the windows that were captured."""

    counters: list[Counters]  # One for each rank, in order.
    captures: list[list[StoredProfile]]  # Oldest first, each in order of rank.

    @property
    def profiles(self) -> list[StoredProfile]:
        return [profile for capture in self.captures for profile in capture]

    @property
    def parts(self) -> Sequence[Counters | StoredProfile]:
        """What the figures come from."""
        return self.counters or self.profiles

    @property
    def run(self) -> str:
        return self.parts[0].run

    @property
    def start_time(self) -> float:
        return min(part.start_time for part in self.parts)

    @property
    def seconds(self) -> float:
        return captured(self.parts).seconds

    @property
    def finished(self) -> bool:
        return all(counters.finished for counters in self.counters)

    @property
    def most_delayed(self) -> Counters:
        """The rank that the job's times are those of, since it holds up the rest."""
        return max(self.counters, key=lambda counters: counters.total("delay_seconds"))

    @property
    def delay_seconds(self) -> float:
        if self.counters:
            return self.most_delayed.total("delay_seconds")
        return max(waiting(group).delay_seconds for group in by_process(self.profiles).values())

    @property
    def bytes_read(self) -> int:
        return self._moved("bytes_read")

    @property
    def bytes_written(self) -> int:
        return self._moved("bytes_written")

    def series(self, edges: Floats, ranks: Sequence[Counters] = ()) -> dict[str, Floats]:
        """Each column's amount between these seconds from `start_time`, added over the ranks."""
        sums = {name: np.zeros(len(edges) - 1) for name in COLUMNS}
        for counters in ranks or self.counters:
            own_edges = counters.edges + (counters.start_time - self.start_time)
            for name, amounts in counters.series.items():
                sums[name] += np.diff(np.interp(edges, own_edges, np.append(0, amounts.cumsum())))
        return sums

    def _moved(self, name: str) -> int:
        if self.counters:
            return sum(round(counters.total(name)) for counters in self.counters)
        return sum(getattr(profile.summary, name) for profile in self.profiles)


def jobs_of(counters: Sequence[Counters], profiles: Sequence[StoredProfile]) -> list[Job]:
    """Oldest first. A `fit` within a script that was itself counted is part of that script."""
    scripts = [each for each in counters if each.scope == "script"]
    outermost = [
        each
        for each in counters
        if each.scope == "script" or not any(_is_during(each, script) for script in scripts)
    ]
    jobs, left = [], list(profiles)
    for ranks in reversed(by_capture(outermost)):  # What a killed job left has no certain end.
        own = {p for p in left if any(_is_during(p, rank) for rank in ranks)}
        jobs.append(Job(ranks, by_capture([profile for profile in left if profile in own])))
        left = [profile for profile in left if profile not in own]
    jobs += [Job([], captures) for captures in by_job(left)]
    return sorted(jobs, key=lambda job: job.start_time)


def _is_during(part: Counters | StoredProfile, whole: Counters) -> bool:
    end = whole.start_time + whole.seconds + (0 if whole.finished else _LONGEST_UNSAVED)
    return (
        process_of(part)[1:] == process_of(whole)[1:]  # A script may set its rank late.
        and part.start_time < end
        and part.start_time + part.seconds > whole.start_time
    )
