"""The latency and speed of one connection, measured from a profile's requests."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tf_darshan._model.columns import numbers
from tf_darshan._model.cost_model import fit_cost
from tf_darshan._model.stored import StoredProfile
from tf_darshan._model.timeline import Timeline


@dataclass(frozen=True)
class Link:
    latency: float  # Seconds to the first byte.
    rate: float  # Bytes a second on one connection, from then on.


_USUAL = Link(latency=0.03, rate=80e6)


def requests_while_waiting(profile: StoredProfile) -> float:
    """The mean number of requests in flight while the job was in a read of S3."""
    timeline, summary = Timeline(profile.record), profile.summary
    if not timeline.complete:
        return float(summary.s3["request_seconds"] / max(summary.busy_seconds, 1e-9))
    reading = timeline.busy(timeline.select(["s3"], ["read"]))
    requests = timeline.spans(timeline.select(["s3_request"], ["read"]))
    return float(reading.overlap(*requests).sum() / max(reading.seconds, 1e-9))


def guess_link(profile: StoredProfile) -> Link:
    """Splits the mean request's time by taking S3's usual latency for granted."""
    totals = profile.summary.s3
    if not totals["bytes_fetched"] or not totals["request_seconds"]:
        return _USUAL
    seconds = totals["request_seconds"] / totals["requests"]
    latency = min(_USUAL.latency, seconds / 2)
    return Link(latency, totals["bytes_fetched"] / totals["requests"] / (seconds - latency))


def measure_link(profile: StoredProfile) -> Link | None:
    """None where the requests are too few, or too alike in size, to tell the two apart."""
    record = profile.record
    timeline = Timeline(record)
    rows = timeline.select(["s3_request"], ["read", "meta"])
    if rows.any():
        starts, ends = timeline.spans(rows)
        sizes, seconds = timeline.lengths[rows], ends - starts
    else:  # No timeline: each object's mean request stands in for its requests.
        requests = numbers(record.s3, "requests")
        used = (requests > 0) & (numbers(record.s3, "bytes_uploaded") == 0)
        sizes = numbers(record.s3, "bytes_fetched")[used] / requests[used]
        seconds = numbers(record.s3, "request_ns")[used] / 1e9 / requests[used]
    if len(sizes) < 2:
        return None
    cost = fit_cost(sizes.astype(np.float64), seconds)
    return Link(cost.fixed, 1 / cost.per_byte) if cost.fixed and cost.per_byte else None
