"""The paper's STREAM job: the tracer's bandwidth against the kernel's."""

import os
import tempfile
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from benchmarks.results import report, target
from benchmarks.tracer import jobs
from benchmarks.tracer.engines import ENGINES
from examples.studies.timing import evict

WINDOW_STEPS = 5
SAMPLE_NS = 200_000
SETTLING_SECONDS = 0.02
IDLE, READING, SETTLED = "idle", "reading", "reading, without the first 20 ms"


def _kernel_count() -> tuple[int, int]:
    """The time, and the bytes that this process has read."""
    with open("/proc/self/io", "rb", buffering=0) as counts:
        while True:
            before = time.time_ns()
            text = os.pread(counts.fileno(), 200, 0)
            # Sixteen threads compete with this one. If they got in between, the time is wrong.
            if time.time_ns() - before < SAMPLE_NS:
                return before, int(text.split()[1])


def _windows(paths: Sequence[str], restart: str) -> list[tuple[int, int, int]]:
    """For each capture of five steps: our bytes, the kernel's, and the nanoseconds they cover."""
    evict(paths)
    size, runs_on = WINDOW_STEPS * jobs.BATCH, restart != IDLE
    batches = iter(jobs.stream(paths if runs_on else paths[:1]))
    samples = []
    with tempfile.TemporaryDirectory() as logs:
        # The last steps would only drain the prefetch buffer.
        for offset in range(0, len(paths) - 3 * size, size):
            if not runs_on:
                batches = iter(jobs.stream(paths[offset : offset + size]))
            with tf.profiler.experimental.Profile(logs):
                time.sleep(SETTLING_SECONDS * (restart == SETTLED))
                first = _kernel_count()
                for _ in range(WINDOW_STEPS):
                    next(batches)
                samples.append((first, _kernel_count()))
        records = jobs.records(logs)

    windows = []
    for record, ((start, before), (end, after)) in zip(records, samples, strict=True):
        # The kernel's count can be read only just inside the capture, so both use that span.
        starts, durations, lengths = (
            record.events[name].to_numpy().astype(np.int64)
            for name in ("start_ns", "duration_ns", "length")
        )
        # A profile's totals hold the reads that began in it, and the kernel counts those that
        # ended. Only once the reads from before the capture are over can we count as it does.
        moments = record.start_unix_ns + starts + durations * (restart == SETTLED)
        ours = int(lengths[(start < moments) & (moments <= end)].sum())
        windows.append((ours, after - before, end - start))
    return windows


def run(paths: Sequence[str], runs: int) -> None:
    """Restarts the profiler every five steps."""
    rows: list[list[Any]] = []
    for engine in ENGINES:
        jobs.use(engine)
        for pipeline in (IDLE, READING, SETTLED):
            windows = [each for _ in range(runs) for each in _windows(paths, pipeline)]
            ours, kernel, nanoseconds = np.array(windows).T
            rates = [float(1e3 * each.sum() / nanoseconds.sum()) for each in (ours, kernel)]
            apart = 100 * (rates[0] / rates[1] - 1)
            rows.append([engine, pipeline, *rates, apart, float(abs(ours - kernel).max() / 1e6)])
    report(
        "tracer-bandwidth",
        "Bandwidth, restarted every five steps",
        ["Engine", "At each restart", "MB/s", "Kernel's MB/s", "% apart", "Widest gap, MB"],
        rows,
    )
    for engine, pipeline, _, _, apart, _ in rows:
        target(f"% from the kernel's bandwidth, {engine} engine, {pipeline}", abs(apart), at_most=1)
