"""Bytes over time."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tf_darshan._model.columns import JOB_LAYERS, Ints, numbers, select
from tf_darshan._model.intervals import Floats, spread
from tf_darshan._model.stored import StoredProfile
from tf_darshan._model.timeline import Timeline
from tf_darshan._record import Record


def bandwidth(
    profiles: Sequence[StoredProfile],
    category: str,
    start: float,
    end: float,
    bins: int,
    *,
    layers: Sequence[str] = JOB_LAYERS,
) -> Floats:
    """Bytes a second of "read" or "write" in equal bins of [start, end].

    Times count from the earliest profile's start. A call's bytes are spread over its duration.
    """
    origin = min(profile.start_time for profile in profiles)
    moved = np.zeros(bins)
    for profile in profiles:
        shift = profile.start_time - origin
        transfers = _transfers(profile.record, layers, category)
        moved += spread(*transfers, start - shift, end - shift, bins)
    return moved * bins / (end - start)


def _transfers(record: Record, layers: Sequence[str], category: str) -> tuple[Floats, Floats, Ints]:
    """Single calls where all were kept, and otherwise the record's buckets, which miss none."""
    timeline, activity = Timeline(record), record.activity
    seconds = record.duration_ns / 1e9
    if timeline.complete or not activity.num_rows:
        rows = timeline.select(layers, [category])
        starts, ends = timeline.spans(rows)
        lengths = timeline.lengths[rows]
    else:
        rows = select(activity, layers, [category])
        starts = numbers(activity, "bucket")[rows] * (record.bucket_ns / 1e9)
        ends, lengths = starts + record.bucket_ns / 1e9, numbers(activity, "bytes")[rows]
    return starts.clip(0, seconds), ends.clip(0, seconds), lengths
