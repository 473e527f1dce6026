"""The model's figures as plain data, in the shapes of frontend/sources/protocol.ts."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tf_darshan._counters import Counters
from tf_darshan._findings import diagnose
from tf_darshan._findings.examination import examine, is_examined
from tf_darshan._model import grouping
from tf_darshan._model.bandwidth import bandwidth
from tf_darshan._model.stored import StoredProfile
from tf_darshan._model.summary import SIZE_LABELS, Summary
from tf_darshan._model.waiting import Waiting
from tf_darshan.views._captures import Json
from tf_darshan.views._ranks import id_of
from tf_darshan.views._selection import Selection

TIMELINE_BINS = 180
_HEATMAP_BINS = 60  # Divides TIMELINE_BINS.
_PREVIEW_FROM_EVENTS = 100_000
_MOST_STEPS = 500
_MOST_NOTES = 5
_LAYER_COUNTERS = ("opens", "reads", "writes", "seeks", "stats", "bytes_read", "bytes_written")
_S3_COUNTERS = (
    *("requests", "retries", "stalls", "stall_seconds", "cache_hits", "cache_bytes"),
    *("bytes_fetched", "bytes_read", "bytes_wasted"),
)

Rates = NDArray[np.float64]  # A row for reads and one for writes, a column for each bin.


def needs_preview(selection: Selection) -> bool:
    """Whether TensorFlow's own trace, which is most of a large profile, will take seconds."""
    profile, *others = selection.profiles
    if others or is_examined(profile):
        return False
    selection.residents.admit(profile)
    return profile.record.events.num_rows >= _PREVIEW_FROM_EVENTS


def summary_view(selection: Selection, *, preview: bool = False) -> Json:
    """Reads no profile but those selected. A preview lacks all that comes from TensorFlow's trace:
    the diagnosis, the steps and the wait for input.
    """
    profiles = selection.profiles
    rates, events = {}, {}
    for profile in selection.one_at_a_time():
        rates[profile] = _rates(selection, profile, 0, selection.seconds, TIMELINE_BINS)
        events[profile] = _events(profile)
        if not preview:
            _ = examine(profile), profile.steps  # Made while the tables are at hand.
    summary = grouping.summarize(profiles)
    steps = [] if preview else _steps(selection, 0, selection.seconds)
    ranks = [_rank(selection, p, rates[p], events[p]) for p in profiles if len(profiles) > 1]
    return {
        "diagnosis": None if preview else diagnose(profiles).as_json(),
        "notes": notes_of(profiles),
        "events": _least(events.values()),
        "engine": ", ".join(dict.fromkeys(profile.engine for profile in profiles)),
        "engine_reason": profiles[0].engine_reason,
        "figures": _figures(profiles, summary, None if preview else grouping.waiting(profiles)),
        "timeline": _timeline(0, selection.seconds, list(rates.values()), steps),
        "layers": _layers(summary),
        "sizes": _sizes(summary),
        "latencies": summary.latencies,
        "pattern": summary.read_pattern,
        "mounts": [_mount(row) for row in summary.mounts.to_pylist()],
        "s3": {name: summary.s3[name] for name in _S3_COUNTERS} if _used_s3(summary) else None,
        "ranks": ranks,
    }


def timeline_view(selection: Selection, start: float, end: float, bins: int) -> Json:
    rates = [_rates(selection, p, start, end, bins) for p in selection.one_at_a_time()]
    return _timeline(start, end, rates, _steps(selection, start, end))


def ops_view(selection: Selection) -> list[Json]:
    for profile in selection.one_at_a_time():
        _ = profile.ops
    return [
        {
            "name": row["op"],
            "operations": row["calls"],
            "bytes": row["bytes_read"] + row["bytes_written"],
            "seconds": row["io_seconds"],
        }
        for row in grouping.ops(selection.profiles).to_pylist()
    ]


def posix_view(selection: Selection) -> Json:
    """The panel of the tf-Darshan paper, for the Input Pipeline page."""
    summary = grouping.summarize(selection.profiles)
    seconds = summary.seconds or 1
    return {
        "events": _least(map(_events, selection.one_at_a_time())),
        "figures": _figures(selection.profiles, summary, None),
        "layers": _layers(summary),
        "sizes": _sizes(summary),
        "posix_read_bandwidth": summary.posix["bytes_read"] / seconds,
        "posix_write_bandwidth": summary.posix["bytes_written"] / seconds,
    }


def notes_of(ranks: Sequence[StoredProfile | Counters]) -> list[str]:
    notes = list(dict.fromkeys(note for rank in ranks for note in rank.warnings))
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = ["Single ranks have further notes."]
    return notes


def _events(profile: StoredProfile) -> str:
    return "off" if not profile.record.timeline else "cut" if profile.dropped_events else "all"


def _least(events: Iterable[str]) -> str:
    return min(events, key=("off", "cut", "all").index)


def _figures(profiles: Sequence[StoredProfile], summary: Summary, waiting: Waiting | None) -> Json:
    """As in the text report, times by the wall clock are the mean of the ranks."""

    def share(seconds: float) -> float:
        return min(1.0, seconds / (summary.process_seconds or 1))

    names = (
        *("seconds", "files", "bytes_read", "bytes_written", "read_bandwidth", "write_bandwidth"),
        *("thread_seconds", "read_seconds", "write_seconds", "meta_seconds"),
    )
    return {
        **{name: getattr(summary, name) for name in names},
        "busy_seconds": summary.busy_seconds / len(profiles),
        "busy_share": share(summary.busy_seconds),
        "delay_seconds": waiting.delay_seconds / len(profiles) if waiting else None,
        "delay_share": share(waiting.delay_seconds) if waiting else None,
        "input_wait": waiting.input_wait_share if waiting else None,
        "step_seconds": waiting.step_seconds / waiting.steps if waiting and waiting.steps else None,
    }


def _rates(
    selection: Selection, profile: StoredProfile, start: float, end: float, bins: int
) -> Rates:
    if end <= start:
        return np.zeros((2, bins))
    delay = selection.delay(profile)
    return np.stack(
        [bandwidth([profile], way, start - delay, end - delay, bins) for way in ("read", "write")]
    )


def _timeline(start: float, end: float, rates: Sequence[Rates], steps: list[Json]) -> Json:
    read, write = np.sum(rates, axis=0).round().astype(np.int64).tolist()
    return {"start": start, "end": end, "read": read, "write": write, "steps": steps}


def _steps(selection: Selection, start: float, end: float) -> list[Json]:
    """Those of the first rank; a synchronous job's ranks share them."""
    first = selection.profiles[0]
    starts = first.steps["start"].to_numpy() + selection.delay(first)
    ends = starts + first.steps["seconds"].to_numpy()
    rows = np.flatnonzero((ends >= start) & (starts <= end))
    rows = rows[:: max(1, -(-len(rows) // _MOST_STEPS))]
    numbers = first.steps["step"].take(pa.array(rows)).to_pylist()
    return [
        {"number": number, "start": starts[row], "end": ends[row]}
        for number, row in zip(numbers, rows, strict=True)
    ]


def _layers(summary: Summary) -> list[Json]:
    layers = {"POSIX": summary.posix, "STDIO": summary.stdio, "S3": summary.s3}
    if summary.arrow["reads"]:
        layers["Mapped"] = summary.arrow
    return [
        {"name": name, **{counter: totals.get(counter) for counter in _LAYER_COUNTERS}}
        for name, totals in layers.items()
    ]


def _sizes(summary: Summary) -> Json:
    return {
        "labels": SIZE_LABELS,
        "read": summary.read_sizes,
        "write": summary.write_sizes,
        "file": summary.file_sizes,
    }


def _mount(row: Json) -> Json:
    kind = "" if row["filesystem"] in ("", "s3") else f" ({row['filesystem']})"
    return {
        "name": (row["mount"] or "unknown") + kind,
        "operations": row["reads"] + row["writes"],
        "bytes": row["bytes_read"] + row["bytes_written"],
        "seconds": row["seconds"],
    }


def _used_s3(summary: Summary) -> bool:
    return any(summary.s3[name] for name in _S3_COUNTERS)


def _rank(selection: Selection, profile: StoredProfile, rates: Rates, events: str) -> Json:
    activity = rates.sum(axis=0).reshape(_HEATMAP_BINS, -1).mean(axis=1)
    return {
        "id": id_of(profile),
        "label": selection.capture.labels[profile],
        "events": events,
        "figures": _figures([profile], profile.summary, profile.waiting),
        "activity": activity.round().astype(np.int64).tolist(),
    }
