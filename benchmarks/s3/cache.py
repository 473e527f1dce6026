"""A second epoch in a new process, from the disk cache, against local files."""

import functools
import statistics

from benchmarks.processes import environment, in_child
from benchmarks.results import Timing, report, target, timed
from benchmarks.s3 import readers
from benchmarks.s3.bench import MIB, Bench, cpu_cost, speed

_READERS = {"GFile": "gfile", "TFRecordDataset": "tfrecords"}


def epoch(reader: str, paths: list[str], size: int, warm_up: str) -> list[list[float]]:
    """Seconds and CPU seconds for each path."""
    read = getattr(readers, reader)
    read(warm_up)  # TensorFlow's own first-call costs.
    timings = [timed(functools.partial(readers.whole, read, path, size)) for path in paths]
    return [[timing.seconds, timing.cpu_seconds] for timing in timings]


def run(bench: Bench) -> None:
    file = bench.record_file("epoch.tfrecord", bench.size)
    url, size = bench.upload(file), file.stat().st_size
    warm_up = str(bench.record_file("warm-up.tfrecord", MIB))
    rows, ratios = [], {}
    with environment({"S3E_CACHE_DIR": str(bench.folder), "S3E_CACHE_LIMIT": str(2 * size)}):
        first = Timing(*in_child(epoch, "gfile", [url], size, warm_up)[0])
        rows.append(["GFile", "first epoch", speed(size, first), cpu_cost(size, first)])
        bench.link.clear_requests()
        for name, reader in _READERS.items():
            pairs = [
                in_child(epoch, reader, [url, str(file)], size, warm_up) for _ in range(bench.runs)
            ]
            cached, local = (
                Timing(*map(statistics.median, zip(*runs, strict=True)))
                for runs in zip(*pairs, strict=True)
            )
            rows.append([name, "second epoch", speed(size, cached), cpu_cost(size, cached)])
            rows.append([name, "local file", speed(size, local), cpu_cost(size, local)])
            ratios[name] = local.seconds / cached.seconds

    title = f"{size / MIB:,.0f} MiB, each epoch in a new process, both in the page cache"
    report("s3_cache", title, ["Reader", "From", "MB/s", "CPU s/GiB"], rows)
    fetched = bench.link.bytes_down()
    target("object bytes fetched after the first epoch", fetched, at_most=0)
    for name, ratio in ratios.items():
        target(f"{name}'s share of the local speed", ratio, at_least=0.8)
