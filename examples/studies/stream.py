"""STREAM: read files and batch them, nothing else. Is the profiler's bandwidth the kernel's?"""

import random
from pathlib import Path

import psutil
import tensorflow as tf

import tf_darshan
from examples.studies import study, timing

FILE_BYTES = 88_000  # ImageNet's median.
BATCH = 128
STEPS_A_CAPTURE = 5


def stream(paths: list[str], threads: int, log_dir: Path) -> float:
    """Reads each file once, in a capture for each five steps; returns MB/s."""
    timing.evict(paths)
    process = psutil.Process()
    kernel_counts = []
    for start in range(0, len(paths), BATCH * STEPS_A_CAPTURE):
        files = tf.data.Dataset.from_tensor_slices(paths[start : start + BATCH * STEPS_A_CAPTURE])
        data = timing.parallel_map(files, tf.io.read_file, threads).batch(BATCH).prefetch(10)
        with tf.profiler.experimental.Profile(str(log_dir)):
            before = process.io_counters().read_chars
            for _ in data:
                pass
            kernel_counts.append(process.io_counters().read_chars - before)

    summaries = [profile.summary for profile in tf_darshan.load(log_dir)]
    print(f"\n{threads} threads: MB/s in each capture, by the profiler and by the kernel")
    for summary, counted in zip(summaries, kernel_counts, strict=True):
        print(f"  {summary.read_bandwidth / 1e6:8.1f} {counted / summary.seconds / 1e6:8.1f}")
    read = sum(summary.bytes_read for summary in summaries)
    print(f"The two counts differ by {abs(read / sum(kernel_counts) - 1):.3%}")
    return read / sum(summary.seconds for summary in summaries) / 1e6


def main() -> None:
    with study.setting(__doc__, size=6400, unit="files") as (folder, count):
        paths = [str(folder / f"{index:06}") for index in range(count)]
        for path in paths:
            Path(path).write_bytes(random.Random(path).randbytes(FILE_BYTES))
        results = {f"{n} threads": stream(paths, n, folder / f"logs-{n}") for n in (1, 16)}
    study.before_and_after("MB/s", results)


if __name__ == "__main__":
    main()
