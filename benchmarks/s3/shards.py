"""64 TFRecord shards interleaved under a small budget."""

import statistics
from typing import Any

import tensorflow as tf

import tf_s3e_filesystem as s3e
from benchmarks.processes import in_child, memory_growth
from benchmarks.results import Timing, report, target, timed
from benchmarks.s3 import readers
from benchmarks.s3.bench import BUCKET, LINK_MB_S, MIB, Bench, cpu_cost, speed

_SHARDS = 64
_BUDGET_MIB = 256


def measure(scheme: str, parallel_calls: int | None, runs: int) -> list[float]:
    """Seconds, CPU seconds, the peak in the budget and that of the process, and bytes fetched."""
    s3e.configure(memory_limit=_BUDGET_MIB * MIB)
    paths = [f"{scheme}://{BUCKET}/shard-{index}" for index in range(_SHARDS)]
    records = tf.data.Dataset.from_tensor_slices(paths).interleave(
        tf.data.TFRecordDataset, cycle_length=_SHARDS, num_parallel_calls=parallel_calls
    )
    timings: list[Timing] = []
    growth = memory_growth(
        lambda: timings.extend(timed(lambda: readers.drain(records)) for _ in range(runs))
    )
    return [
        statistics.median(timing.seconds for timing in timings),
        statistics.median(timing.cpu_seconds for timing in timings),
        s3e.stats().peak_memory_bytes / MIB,
        growth,
        s3e.stats().bytes_fetched / runs,
    ]


def run(bench: Bench) -> None:
    file = bench.record_file("shard", bench.size // _SHARDS)
    size = file.stat().st_size * _SHARDS
    for index in range(_SHARDS):
        file = file.rename(bench.folder / f"shard-{index}")
        bench.upload(file)

    rows: list[list[Any]] = []
    for scheme, calls in [("s3", _SHARDS), ("s3", None), ("s3e", _SHARDS)]:
        seconds, cpu, budget, growth, fetched = in_child(measure, scheme, calls, bench.runs)
        timing = Timing(seconds, cpu)
        figures = [speed(size, timing), cpu_cost(size, timing), budget, growth, fetched / size]
        rows.append([f"{scheme}://", calls, *figures])
    report(
        "s3_shards",
        f"{_SHARDS} shards, {size / MIB:,.0f} MiB in all, with a budget of {_BUDGET_MIB} MiB",
        ["Scheme", "Parallel calls", "MB/s", "CPU s/GiB", "Blocks, MiB", "Process, MiB", "Fetched"],
        rows,
    )
    target("share of the link's cap", rows[0][2] / LINK_MB_S, at_least=0.8)
    target("process memory on s3:// over that on s3e://", rows[0][5] / rows[2][5], at_most=1.2)
    target("peak memory of the blocks, MiB", rows[0][4], at_most=_BUDGET_MIB)
