"""What counting a whole job costs, on the job of `./dev bench training`."""

import statistics
import tempfile
import time
from typing import Any

import keras
import numpy as np

import tf_arrow_ops
import tf_darshan
from benchmarks.reference import reference_s3
from benchmarks.results import Timing, report, target, timed
from benchmarks.training import job
from examples.studies.timing import untuned

ROWS, PASSES = 1024, 16


def _alone(callback: Any, steps: int, seconds: float) -> float:
    """The CPU time of a callback whose job only sleeps. Whole jobs differ by more than this."""

    def work() -> None:
        callback.on_train_begin()
        for step in range(steps):
            callback.on_train_batch_begin(step)
            time.sleep(seconds / steps)
            callback.on_train_batch_end(step)
        callback.on_train_end()

    return timed(work).cpu_seconds


def run(runs: int) -> None:
    with reference_s3(job.BUCKET), tempfile.TemporaryDirectory() as logs:
        images = np.random.default_rng(0).integers(
            256, size=(ROWS, job.SIDE, job.SIDE, 3), dtype="u1"
        )
        rows = {"image": images, "label": np.zeros(ROWS, np.int64)}
        tf_arrow_ops.write_dataset(rows, f"s3://{job.BUCKET}/arrow", rows_per_batch=job.BATCH)
        model, data = job.new_model(), untuned(job.INPUTS["arrow"]("").repeat(PASSES))

        def fit(counted: bool) -> Timing:
            callbacks = [tf_darshan.Callback(logs, profile_batch=0)] * counted
            return timed(lambda: model.fit(data, callbacks=callbacks, shuffle=False, verbose=0))

        fit(counted=True)
        rounds = [{on: fit(on) for on in (index % 2 == 0, index % 2 == 1)} for index in range(runs)]
        pace = ROWS * PASSES // job.BATCH, rounds[0][False].seconds
        own = _alone(tf_darshan.Callback(logs, profile_batch=0), *pace)
        own -= _alone(keras.callbacks.Callback(), *pace)
    table: list[list[Any]] = []
    for name in ("cpu_seconds", "seconds"):
        without = statistics.median(getattr(each[False], name) for each in rounds)
        added = [
            100 * (getattr(each[True], name) / getattr(each[False], name) - 1) for each in rounds
        ]
        table.append([name, without, statistics.mean(added), float(np.std(added) / runs**0.5)])
    table.append(["cpu_seconds, the callback alone", table[0][1], 100 * own / table[0][1], ""])
    header = ["Measure", "Without", "% added", "Standard error"]
    report("tracer-counters", "Callback's counters, training from S3", header, table)
    target("% of CPU time added by the counters", float(table[0][2]), at_most=1)
    target("% of time added by the counters", float(table[1][2]), at_most=1)
    target("% of CPU time that the callback takes", float(table[2][2]), at_most=1)
