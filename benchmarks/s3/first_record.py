"""The time to take one record of a large TFRecord file."""

import functools

import tensorflow as tf

import tf_s3e_filesystem  # noqa: F401 (registers s3://)
from benchmarks.results import in_turn, report
from benchmarks.s3.bench import MIB, Bench
from examples.studies.timing import untuned


def _take_one(url: str) -> None:
    next(iter(untuned(tf.data.TFRecordDataset(url).take(1))))


def run(bench: Bench) -> None:
    url = bench.upload(bench.record_file("records.tfrecord", bench.size))
    urls = {"s3://": url, "s3e://": url.replace("s3:", "s3e:")}
    timings = in_turn(
        {name: functools.partial(_take_one, at) for name, at in urls.items()}, bench.runs
    )
    report(
        "s3_first_record",
        f"The first record of {bench.size / MIB:,.0f} MiB",
        ["Scheme", "ms"],
        [[name, timing.seconds * 1000] for name, timing in timings.items()],
    )
