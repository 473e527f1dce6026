"""From profiles to a verdict and ranked findings. docs/findings.md states each rule."""

from __future__ import annotations

import dataclasses
from collections import defaultdict
from collections.abc import Sequence

from tf_darshan._findings.contention import (
    Phase,
    best_with_fewer,
    is_contended,
    read_contention,
    representatives,
)
from tf_darshan._findings.examination import examine
from tf_darshan._findings.finding import MATERIAL_SHARE, STARVED, Diagnosis, Finding
from tf_darshan._findings.straggler import stragglers
from tf_darshan._findings.verdict import verdict_on_windows
from tf_darshan._findings.whole_job import diagnose_whole
from tf_darshan._model.grouping import Process, by_capture, by_process, process_of
from tf_darshan._model.jobs import Job
from tf_darshan._model.stored import StoredProfile

__all__ = ["Diagnoser", "Diagnosis", "Finding", "diagnose"]


class Diagnoser:
    """Holds the evidence that comes from comparing the profiles of a log folder."""

    def __init__(self, profiles: Sequence[StoredProfile]) -> None:
        self._stragglers: dict[StoredProfile, Finding] = {}
        for capture in by_capture(profiles):
            self._stragglers.update(stragglers(capture))
        self._phases: dict[tuple[str, int], list[Phase]] = defaultdict(list)
        for profile in profiles:
            self._phases[profile.host, profile.rank] += examine(profile).phases
        for place, known in self._phases.items():
            self._phases[place] = representatives(known)

    def diagnose(self, profiles: Sequence[StoredProfile]) -> Diagnosis:
        """Judges one profile, or the ranks and captures of one job together, as windows."""
        verdict = verdict_on_windows(profiles)
        least = STARVED * verdict.seconds
        found = self._merged_findings(profiles)
        return verdict.diagnosis([f for f in found if f.id != "slow-stage" or f.seconds >= least])

    def diagnose_job(self, job: Job) -> Diagnosis:
        if not job.counters:
            return self.diagnose(job.profiles)
        return diagnose_whole(job, self._merged_findings(job.profiles))

    def contention(self, profile: StoredProfile) -> tuple[Phase, Phase] | None:
        known = self._phases[profile.host, profile.rank]
        return best_with_fewer(examine(profile).phases, known)

    def more_readers_hurt(self, profile: StoredProfile) -> bool:
        known = self._phases[profile.host, profile.rank]
        return any(is_contended(many, own) for own in examine(profile).phases for many in known)

    def _merged_findings(self, profiles: Sequence[StoredProfile]) -> list[Finding]:
        found: dict[str, dict[Process, list[Finding]]] = defaultdict(lambda: defaultdict(list))
        for profile in profiles:
            for finding in self._findings(profile):
                found[finding.id][process_of(profile)].append(finding)
        processes = by_process(profiles)
        return [_merged(by_worker, processes) for by_worker in found.values()]

    def _findings(self, profile: StoredProfile) -> list[Finding]:
        findings = list(examine(profile).findings)
        if self.more_readers_hurt(profile):
            findings = [finding for finding in findings if finding.id != "serial-reads"]
        if pair := self.contention(profile):
            contention = read_contention(*pair)
            if contention.seconds >= MATERIAL_SHARE * profile.seconds:
                findings.append(contention)
        if profile in self._stragglers:
            findings.append(self._stragglers[profile])
        return findings


def diagnose(
    profiles: Sequence[StoredProfile], *, others: Sequence[StoredProfile] = ()
) -> Diagnosis:
    """Judges `profiles` together; `others` are only evidence."""
    return Diagnoser(list(dict.fromkeys([*profiles, *others]))).diagnose(profiles)


def _merged(
    by_worker: dict[Process, list[Finding]], processes: dict[Process, list[StoredProfile]]
) -> Finding:
    """Captures follow each other, so their seconds add. Workers run together, so theirs do not."""
    worst = max(by_worker, key=lambda process: sum(f.seconds for f in by_worker[process]))
    findings = by_worker[worst]
    finding = max(findings, key=lambda finding: finding.seconds)
    where = []
    if len(processes) > 1 and finding.id != "straggler-host":
        where.append(f"on {len(by_worker)} of {len(processes)} workers, worst on rank {worst[0]}")
    if len(processes[worst]) > 1:
        where.append(f"in {len(findings)} of {len(processes[worst])} captures, the worst shown")
    evidence = f"{finding.evidence} Seen {'; '.join(where)}." if where else finding.evidence
    return dataclasses.replace(finding, evidence=evidence, seconds=sum(f.seconds for f in findings))
