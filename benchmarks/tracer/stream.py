"""The paper's STREAM job: what the tracer costs."""

import statistics
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import tensorflow as tf

from benchmarks.results import report, target
from benchmarks.tracer import jobs
from benchmarks.tracer.engines import ENGINES
from examples.studies.timing import evict

FILES = 12_800
MEDIAN_BYTES = 76_000
_MORE_WHEN_CACHED = 8  # Passes differ by a fifth, which is several times what is measured.


def write_files(folder: Path) -> list[str]:
    sizes = np.random.default_rng(0).lognormal(np.log(MEDIAN_BYTES), 0.3, FILES)
    return jobs.write_files(folder / "stream", sizes.astype(int).tolist())


def _one_pass(paths: Sequence[str], contender: str, cold: bool) -> tuple[float, float]:
    """CPU seconds in all, and of those in the profiler's stop, collection and export."""
    jobs.use(contender)
    dataset = jobs.stream(paths)
    if cold:
        evict(paths)
    with tempfile.TemporaryDirectory() as logs:
        start = time.process_time()
        with tf.profiler.experimental.Profile(logs):
            for _ in dataset:
                pass
            read = time.process_time()
        end = time.process_time()
    return end - start, end - read


def cost(paths: Sequence[str], runs: int) -> None:
    contenders = [jobs.ALONE, *ENGINES]
    for contender in contenders:
        _one_pass(paths, contender, cold=False)
    rows, added = [], {}
    sources = ("disk", True, runs), ("page cache", False, runs * _MORE_WHEN_CACHED)
    for source, cold, count in sources:
        rounds = []
        for index in range(count):
            first = index % len(contenders)  # Each pass leaves the heap warmer for the next.
            order = contenders[first:] + contenders[:first]
            rounds.append({each: _one_pass(paths, each, cold) for each in order})
        for each in contenders:
            ratios = [run[each][0] / run[jobs.ALONE][0] for run in rounds]
            added[source, each] = 100 * (statistics.median(ratios) - 1)
            seconds = np.median([run[each] for run in rounds], axis=0)
            resampled = np.random.default_rng(0).choice(ratios, (1000, count))
            error = 100 * float(np.median(resampled, axis=1).std())
            rows.append([source, each, *seconds.tolist(), added[source, each], error])
    header = ["From", "Profiler", "CPU seconds", "In stop", "% added", "Standard error"]
    report("tracer-stream", "STREAM, 12,800 files", header, rows)
    for (source, each), percent in added.items():
        if each == "builtin":
            target(f"% of CPU time added by the default engine, from {source}", percent, at_most=5)
