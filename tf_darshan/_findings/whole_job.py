"""Judges a job by its counters. Captures say why it is slow, and the counters by how much."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

import numpy as np

from tf_darshan._counters import FOLDER, Counters
from tf_darshan._findings.checkpoints import ADVICE, CHANGE
from tf_darshan._findings.examination import examine
from tf_darshan._findings.finding import MATERIAL_SHARE, PARTLY_BOUND, STARVED, Diagnosis, Finding
from tf_darshan._findings.verdict import Verdict, mapped_doubt
from tf_darshan._model.grouping import by_process, captured, waiting
from tf_darshan._model.intervals import Floats
from tf_darshan._model.jobs import Job
from tf_darshan._units import counted, duration, percent, rate, size

# These cost calls or traffic on any storage, so they stand where there is no delay.
_WASTEFUL = ("small-reads", "metadata-heavy", "s3-overfetch")
_MOST_STEPS = 200


def diagnose_whole(job: Job, of_captures: Sequence[Finding]) -> Diagnosis:
    worst = job.most_delayed
    delay, listing, writing = (
        worst.total(f"{part}delay_seconds") for part in ("", "listing_", "write_")
    )
    reading = delay - listing - writing
    preparing = max(0.0, worst.total("input_wait_seconds") - reading)
    least = MATERIAL_SHARE * job.seconds
    seen = max(
        (waiting(g).read_delay_seconds for g in by_process(job.profiles).values()), default=0
    )

    findings = {"checkpoint-stall": _checkpoint_stall(worst)}
    for finding in of_captures:
        if finding.id == "checkpoint-stall":
            seconds = writing
        elif finding.id == "slow-stage":
            seconds = preparing if preparing >= STARVED * job.seconds else 0.0
        elif finding.id == "straggler-host":
            seconds = _straggling(job, finding)
        elif finding.id == "s3-overfetch":  # It is reported with no delay, so may explain none.
            seconds = finding.seconds
        else:
            seconds = min(reading, finding.seconds * (reading + listing) / max(seen, 1e-9))
        if finding.id in _WASTEFUL:
            seconds = max(seconds, finding.seconds)
        findings[finding.id] = dataclasses.replace(finding, seconds=seconds)
    if listing >= least:
        findings.pop("metadata-heavy", None)
        findings["slow-listing"] = _slow_listing(worst)
    kept = [f for f in findings.values() if f.seconds >= least or f.id in _WASTEFUL]
    others = ("checkpoint-stall", "slow-listing", "slow-stage")
    explained = max((f.seconds for f in kept if f.id not in others), default=0.0)
    if reading >= PARTLY_BOUND * job.seconds and explained < reading / 2:
        kept.append(_input_stall(job, reading))

    verdict = Verdict(
        who=f"rank {worst.rank}" if len(job.counters) > 1 else "the job",
        seconds=job.seconds,
        delay_seconds=delay,
        wait_share=min(1.0, worst.total("input_wait_seconds") / job.seconds),
        doubt=_doubt(job),
        span=f"its {duration(job.seconds)}" + ("" if job.finished else " so far"),
        is_window=False,
        is_upper_bound=not worst.sees_waits,
    )
    return verdict.diagnosis(kept)


def _straggling(job: Job, finding: Finding) -> float:
    """The share that the captures lost, of the whole job, as far as any rank waited that long."""
    waits = (c.total(f"{name}_seconds") for c in job.counters for name in ("delay", "input_wait"))
    return min(max(waits), finding.seconds * job.seconds / (captured(job.profiles).seconds or 1))


def _doubt(job: Job) -> str:
    unseen = sum(examine(profile).unseen_bytes for profile in job.profiles)
    gaps = [warning for counters in job.counters for warning in counters.warnings]
    return mapped_doubt(unseen) or (gaps[0][0].lower() + gaps[0][1:] if gaps and gaps[0] else "")


def _slow_listing(counters: Counters) -> Finding:
    delays = counters.series["listing_delay_seconds"]
    during = delays > 0.1 * delays.max()
    return Finding(
        "slow-listing",
        f"Listing and looking up files held the job up for {duration(delays.sum())}, "
        f"{percent(delays.sum() / counters.seconds)} of it, in "
        f"{counted(max(1, counters.series['metadata_calls'][during].sum()), 'call')} from "
        f"{counters.edges[during.argmax()]:.1f} s on.",
        "Ask for all the names in one call, such as tf.io.gfile.glob with a pattern, and do not "
        "test or size each file. Keep the list between runs, or pack the files into a few shards.",
        "",
        float(delays.sum()),
    )


def _checkpoint_stall(counters: Counters) -> Finding:
    delay = counters.total("write_delay_seconds")
    evidence = (
        f"The job stood still for {duration(delay)}, {percent(delay / counters.seconds)} of it, "
        f"while it wrote {size(counters.total('bytes_written'))}."
    )
    return Finding("checkpoint-stall", evidence, ADVICE, CHANGE, delay)


def _input_stall(job: Job, seconds: float) -> Finding:
    counters = job.most_delayed
    series, edges = counters.series, counters.edges
    delays = series["delay_seconds"] - series["listing_delay_seconds"]
    delays -= series["write_delay_seconds"]
    first, last = _worst_stretch(delays / counters.bucket_seconds)
    speed = counters.total("bytes_read") / max(counters.total("busy_seconds"), seconds)
    evidence = (
        f"Reading held the job up for {duration(seconds)}, {percent(seconds / job.seconds)} of it, "
        f"and longest from {edges[first]:.1f} s to {edges[last]:.1f} s. While it read, the "
        f"storage gave {rate(speed)}."
    )
    advice = (
        "If the waits come in bursts, as a shuffle buffer fills, read further ahead. If they are "
        "steady, read more at once, or from a cache or faster storage."
    )
    start, end = counters.start_time + edges[[first, last]]
    if any(p.start_time < end and p.start_time + p.seconds > start for p in job.profiles):
        return Finding("input-stall", evidence, advice, "", seconds)
    advice += " No capture saw that stretch, and one that does will say more"
    if counters.scope == "script":
        advice += f": run with --delay {edges[first]:.1f} --duration {end - start + 1:.0f}."
        return Finding("input-stall", evidence, advice, "", seconds)
    step = int(series["steps"][:first].sum()) + 1
    steps = (step, step + int(np.clip(series["steps"][first:last].sum(), 10, _MOST_STEPS)))
    log_dir = counters.path.rpartition(f"/{FOLDER}/")[0] or "logs"
    change = f"callback = tf_darshan.Callback({log_dir!r}, profile_batch={steps})"
    return Finding("input-stall", evidence, f"{advice}.", change, seconds)


def _worst_stretch(shares: Floats) -> tuple[int, int]:
    """The run of badly delayed buckets that lost most, from its first to one past its last."""
    is_bad = shares >= shares.max() / 2
    firsts, lasts = np.flatnonzero(np.diff(is_bad, prepend=False, append=False)).reshape(-1, 2).T
    lost = np.append(0, shares.cumsum())
    worst = (lost[lasts] - lost[firsts]).argmax()
    return int(firsts[worst]), int(lasts[worst])
