"""What counting a whole job costs, on the job of `./dev bench training`."""

import statistics
import tempfile
from typing import Any

import numpy as np

import tf_arrow_ops
import tf_darshan
from benchmarks.reference import reference_s3
from benchmarks.results import Timing, report, target, timed
from benchmarks.training import job
from examples.studies.timing import untuned

ROWS, PASSES = 1024, 16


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
    table: list[list[Any]] = []
    for name in ("cpu_seconds", "seconds"):
        without = statistics.median(getattr(each[False], name) for each in rounds)
        added = [
            100 * (getattr(each[True], name) / getattr(each[False], name) - 1) for each in rounds
        ]
        table.append([name, without, statistics.mean(added), float(np.std(added) / runs**0.5)])
    header = ["Measure", "Without", "% added", "Standard error"]
    report("tracer-counters", "Callback's counters, training from S3", header, table)
    target("% of CPU time added by the counters", float(table[0][2]), at_most=1)
