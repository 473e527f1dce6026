"""A capture of 128,000 files: exact totals, and what it adds to stop and to memory."""

import os
import statistics
import tempfile
import time
from pathlib import Path

import tensorflow as tf

from benchmarks.processes import in_child, peak_bytes
from benchmarks.results import report, target
from benchmarks.tracer import jobs
from benchmarks.tracer.engines import ENGINES

FILES = 128_000
FILE_BYTES = 1_000


def measure(folder: str, contender: str) -> tuple[float, float, bool]:
    """Seconds in stop, peak MB, and whether the totals are exact."""
    jobs.use(contender)
    dataset = jobs.stream([f"{folder}/{name}" for name in sorted(os.listdir(folder))])
    with tempfile.TemporaryDirectory() as logs:
        with tf.profiler.experimental.Profile(logs):
            for _ in dataset:
                pass
            start = time.perf_counter()
        seconds, peak = time.perf_counter() - start, peak_bytes() / 1e6
        if contender == jobs.ALONE:
            return seconds, peak, True
        (record,) = jobs.records(logs)
    expected = {
        "opens": FILES,
        "reads": 2 * FILES,
        "bytes_read": FILES * FILE_BYTES,
        "from_darshan": FILES * (contender == "darshan"),
    }
    return (
        seconds,
        peak,
        {name: sum(record.posix[name].to_pylist()) for name in expected} == expected,
    )


def run(folder: Path, runs: int) -> None:
    jobs.write_files(folder / "many", [FILE_BYTES] * FILES)
    contenders = (jobs.ALONE, *ENGINES)
    rounds = [
        {each: in_child(measure, str(folder / "many"), each) for each in contenders}
        for _ in range(runs)
    ]
    if inexact := {each for run in rounds for each in contenders if not run[each][2]}:
        raise SystemExit(f"The totals are not exact with {', '.join(inexact)}")
    medians = {
        each: [statistics.median(run[each][index] for run in rounds) for index in (0, 1)]
        for each in contenders
    }
    added = {
        each: [a - b for a, b in zip(medians[each], medians[jobs.ALONE], strict=True)]
        for each in contenders
    }
    report(
        "tracer-files",
        "128,000 files; the totals are exact",
        ["Profiler", "Stop, s", "Peak MB", "Added s", "Added MB"],
        [[each, *medians[each], *added[each]] for each in contenders],
    )
    target("seconds added to stop, built-in engine", added["builtin"][0], at_most=1)
    target("MB added, built-in engine", added["builtin"][1], at_most=100)
