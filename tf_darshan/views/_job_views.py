"""A job from its start to its end, in the shape of JobSummary in frontend/sources/protocol.ts."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tf_darshan._findings.examination import is_examined
from tf_darshan._model.grouping import process_of
from tf_darshan._model.jobs import Job
from tf_darshan.views._captures import Capture, Json
from tf_darshan.views._diagnoses import job_diagnosis
from tf_darshan.views._listing import captures_during
from tf_darshan.views._ranks import chosen, id_of, labels_of
from tf_darshan.views._views import TIMELINE_BINS, notes_of


def narrowed(job: Job, rank: str) -> Job:
    """One rank of a job or, if `rank` is empty, all of them. Raises LookupError."""
    counters = chosen(job.counters, rank)
    processes = {process_of(each)[1:] for each in counters}  # A script may set its rank late.
    captures = [[p for p in each if process_of(p)[1:] in processes] for each in job.captures]
    return Job(counters, [*filter(None, captures)])


def job_needs_preview(job: Job) -> bool:
    """Whether the verdict has to wait for captures to be read."""
    return not all(map(is_examined, job.profiles))


def job_view(job: Job, captures: Sequence[Capture], *, preview: bool = False) -> Json:
    """A preview reads no capture, and has no diagnosis."""
    labels = labels_of(job.counters) if len(job.counters) > 1 else {}
    return {
        "diagnosis": None if preview else job_diagnosis(job, captures),
        "notes": notes_of(job.counters),
        "most_delayed": job.most_delayed.rank if labels else None,
        "figures": _figures(job),
        "timeline": _timeline(job),
        "windows": [_window(job, capture) for capture in captures_during(job, captures)],
        "ranks": [
            {"id": id_of(each), "label": label, "figures": _figures(Job([each], []))}
            for each, label in labels.items()
        ],
    }


def _figures(job: Job) -> Json:
    """As in the text report, times are those of the most delayed rank."""
    worst = job.most_delayed
    times = {name: worst.total(f"{name}_seconds") for name in ("delay", "busy", "input_wait")}
    return {
        "seconds": job.seconds,
        "steps": round(worst.total("steps")),
        "bytes_read": job.bytes_read,
        "bytes_written": job.bytes_written,
        "read_bandwidth": job.bytes_read / job.seconds,
        "write_bandwidth": job.bytes_written / job.seconds,
        **{f"{name}_seconds": seconds for name, seconds in times.items()},
        **{f"{name}_share": min(1.0, seconds / job.seconds) for name, seconds in times.items()},
    }


def _timeline(job: Job) -> Json:
    end = max(each.start_time - job.start_time + each.seconds for each in job.counters)
    bins = min(TIMELINE_BINS, max(len(each.edges) - 1 for each in job.counters))
    edges, width = np.linspace(0, end, bins + 1, retstep=True)
    moved, waited = job.series(edges), job.series(edges, [job.most_delayed])
    return {
        "start": 0,
        "end": end,
        "read": (moved["bytes_read"] / width).round().tolist(),
        "write": (moved["bytes_written"] / width).round().tolist(),
        **{
            name: (waited[f"{name}_seconds"] / width).clip(0, 1).round(4).tolist()
            for name in ("input_wait", "delay")
        },
    }


def _window(job: Job, capture: Capture) -> Json:
    start = min(profile.start_time for profile in capture.profiles) - job.start_time
    end = max(p.start_time + p.seconds for p in capture.profiles) - job.start_time
    return {"capture": capture.id, "start": max(0.0, start), "end": end}
