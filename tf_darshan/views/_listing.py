"""What a user chooses from: jobs, and captures, each with the ranks that recorded it together."""

from __future__ import annotations

from collections.abc import Sequence

from tf_darshan._model.jobs import Job
from tf_darshan.views._captures import Capture, Json
from tf_darshan.views._ranks import id_of, labels_of, run_of

_SILENCE_SECONDS = 60  # A running job saves its counters at least four times as often.


def job_id(job: Job) -> str:
    return id_of(job.counters[0])


def captures_during(job: Job, captures: Sequence[Capture]) -> list[Capture]:
    own = set(job.profiles)
    return [capture for capture in captures if not own.isdisjoint(capture.profiles)]


def listing(
    jobs: Sequence[Job],
    captures: Sequence[Capture],
    problems: Sequence[str],
    *,
    now: float | None = None,
    under: str | None = None,
    without_io: int = 0,
    trace_viewer: bool = False,
) -> Json:
    """Without `now`, it is for a page that will not be updated, and calls no job running."""
    return {
        "jobs": [_job_entry(job, captures, now) for job in jobs],
        "captures": [capture.entry for capture in captures],
        "under": under,
        "problems": list(problems),
        "without_io": without_io,
        "trace_viewer": trace_viewer,
    }


def _job_entry(job: Job, captures: Sequence[Capture], now: float | None) -> Json:
    saved = max(each.start_time + each.seconds for each in job.counters)
    is_fresh = now is not None and now - saved < _SILENCE_SECONDS
    return {
        "id": job_id(job),
        "run": run_of(job.counters),
        "started": job.start_time,
        "ranks": [{"id": id_of(r), "label": label} for r, label in labels_of(job.counters).items()],
        "captures": [capture.id for capture in captures_during(job, captures)],
        "progress": {
            "seconds": sum(each.seconds for each in job.counters),
            "state": "finished" if job.finished else "running" if is_fresh else "stopped",
        },
    }
