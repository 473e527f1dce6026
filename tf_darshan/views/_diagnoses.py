"""Verdicts and findings, with the log folder's other captures as evidence."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Sequence

from tf_darshan._findings import Diagnoser, diagnose
from tf_darshan._findings.examination import examine, is_examined
from tf_darshan._model.jobs import Job
from tf_darshan._model.stored import ProfileError, StoredProfile
from tf_darshan.views._captures import Capture, Json
from tf_darshan.views._listing import captures_during
from tf_darshan.views._selection import Selection

_MOST_EVIDENCE = 64  # Profiles of other captures, the nearest in time.


def diagnosis_view(selection: Selection, captures: Sequence[Capture]) -> Json:
    for profile in selection.profiles:
        selection.residents.examine(profile)
    evidence = _examined([*selection.capture.profiles, *_alike(selection.profiles, captures)])
    return diagnose(selection.profiles, others=evidence).as_json()


def job_diagnosis(job: Job, captures: Sequence[Capture]) -> Json:
    beside = [p for capture in captures_during(job, captures) for p in capture.profiles]
    evidence = _examined([*beside, *_alike(job.profiles, captures)])
    readable = [[p for p in capture if is_examined(p)] for capture in job.captures]
    return Diagnoser(evidence).diagnose_job(Job(job.counters, [*filter(None, readable)])).as_json()


def _alike(profiles: Sequence[StoredProfile], captures: Sequence[Capture]) -> list[StoredProfile]:
    places = {(profile.host, profile.rank) for profile in profiles}
    alike = [p for capture in captures for p in capture.profiles if (p.host, p.rank) in places]
    alike.sort(key=lambda profile: abs(profile.start_time - profiles[0].start_time))
    return alike[:_MOST_EVIDENCE]


def _examined(profiles: Iterable[StoredProfile]) -> list[StoredProfile]:
    """Leaves none in memory that was not. One that cannot be read is no evidence."""
    evidence = []
    for profile in dict.fromkeys(profiles):
        with contextlib.suppress(ProfileError):
            if not is_examined(profile):
                examine(profile)
                profile.release()
            evidence.append(profile)
    return evidence
