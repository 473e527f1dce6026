"""For each finding, a job that has the fault and the same job with the advice applied.

The tests run these at scale 1, to see each finding appear and then go.
"""

import contextlib
import os
import random
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
import tensorflow as tf

import tf_arrow_ops
import tf_s3e_filesystem
from benchmarks.advice.seeking_disk import seeking_disk
from benchmarks.advice.testbed import KIB, MIB, Testbed, Work, drain, read_files, stream
from benchmarks.processes import environment


@dataclass(frozen=True)
class Case:
    job: str
    remedy: str
    before: Work
    after: Work | None = None  # None: `before`, with the variables that the finding gives.
    variables: dict[str, str] = field(default_factory=dict)  # For `before`.


Builder = Callable[[Testbed, int], contextlib.AbstractContextManager[Case]]
CASES: dict[str, Builder] = {}


def case(build: Callable[[Testbed, int], Iterator[Case]]) -> None:
    CASES[build.__name__.replace("_", "-")] = contextlib.contextmanager(build)


@case
def many_small_files(bed: Testbed, scale: int) -> Iterator[Case]:
    count, shards = 128 * scale, bed.new_prefix()
    tf_arrow_ops.write_dataset({"x": np.zeros((count, 16 * KIB), np.uint8)}, shards)
    yield Case(
        f"{count} objects of 16 KiB, 16 at a time",
        "Arrow shards",
        read_files(bed.objects([16 * KIB] * count), 16),
        drain(tf_arrow_ops.dataset(shards, batch_size=64)),
    )


@case
def small_reads(bed: Testbed, scale: int) -> Iterator[Case]:
    (path,) = bed.files([8 * MIB * scale])

    def records(buffering: int) -> None:
        with open(path, "rb", buffering=buffering) as file:
            while file.read(256):
                pass

    job = "256-byte records of a local file, unbuffered"
    yield Case(job, "a 1 MiB buffer", lambda: records(0), lambda: records(MIB))


@case
def serial_reads(bed: Testbed, _scale: int) -> Iterator[Case]:
    paths = bed.objects([100 * KIB] * 32)
    job = f"{len(paths)} objects of 100 KiB, in turn"
    yield Case(job, "64 at a time", read_files(paths, 1), read_files(paths, 64))


@case
def read_contention(bed: Testbed, scale: int) -> Iterator[Case]:
    paths = bed.objects([256 * KIB] * (24 + 4 * scale))
    with (
        seeking_disk(bed.minio.endpoint) as endpoint,
        environment({"AWS_ENDPOINT_URL": endpoint}),
    ):
        job = "16 readers on a simulated hard disk"
        yield Case(job, "1 reader", read_files(paths, 16), read_files(paths, 1))


@case
def random_reads(bed: Testbed, scale: int) -> Iterator[Case]:
    count = 128 * scale
    (path,) = bed.objects([count * 64 * KIB])
    order = random.Random(0).sample(range(count), count)

    def records(indexes: list[int]) -> list[bytes]:
        found = []
        with tf_s3e_filesystem.open(path, "rb") as file:
            for index in indexes:
                file.seek(index * 64 * KIB)
                found.append(file.read(64 * KIB))
        return found

    yield Case(
        "64 KiB records of an object, in shuffled order",
        "read in order, shuffle in memory",
        lambda: records(order),
        lambda: random.Random(0).shuffle(records(sorted(order))),
    )


@case
def repeated_reads(bed: Testbed, scale: int) -> Iterator[Case]:
    epoch = read_files(bed.objects([2 * MIB] * 4 * scale), 4)

    def epochs() -> None:
        for _ in range(4):
            epoch()

    def cached() -> None:  # The advice, but with a cache that is cold on each run.
        with environment({"S3E_CACHE_DIR": str(bed.new_folder())}):
            epochs()

    yield Case("4 epochs over objects of 2 MiB", "the disk cache, cold", epochs, cached)


@case
def metadata_heavy(bed: Testbed, scale: int) -> Iterator[Case]:
    paths = bed.files([4 * KIB] * (120 + 30 * scale))

    def read(*, check_all: bool) -> None:
        for path in paths:
            if check_all:
                assert all(map(os.path.exists, paths))
            with open(path, "rb") as file:
                file.read()

    job = "checks every local file before reading each"
    yield Case(job, "no checks", lambda: read(check_all=True), lambda: read(check_all=False))


@case
def checkpoint_stall(bed: Testbed, scale: int) -> Iterator[Case]:
    weights = tf.Variable(tf.zeros([MIB]))

    def trainer(*, in_background: bool) -> Work:
        prefix, checkpoint = bed.new_prefix(), tf.train.Checkpoint(weights=weights)
        options = tf.train.CheckpointOptions(enable_async=in_background)
        checkpoint.write(f"{prefix}/ckpt", options)  # The first also makes its buffers.
        checkpoint.sync()

        def train() -> None:
            for step in range(scale):
                with tf.profiler.experimental.Trace("train", step_num=step, _r=1):
                    checkpoint.write(f"{prefix}/ckpt", options)
                    time.sleep(2)  # As if an accelerator were at work.
            with tf.profiler.experimental.Trace("train", step_num=scale, _r=1):
                checkpoint.sync()

        return train

    job = "a 4 MiB checkpoint to S3 for each 2 s of training"
    yield Case(job, "`enable_async`", trainer(in_background=False), trainer(in_background=True))


@case
def s3_stall(bed: Testbed, scale: int) -> Iterator[Case]:
    (path,) = bed.objects([16 * MIB * scale])
    narrow = {"S3E_BLOCK_SIZE": "1MiB", "S3E_PREFETCH_BLOCKS": "1"}
    yield Case("one object, 1 MiB ahead", "its variables", lambda: stream(path), None, narrow)


@case
def s3_overfetch(bed: Testbed, scale: int) -> Iterator[Case]:
    (path,) = bed.objects([48 * MIB])

    def heads() -> None:
        for _ in range(2 * scale):
            with tf.io.gfile.GFile(path, "rb") as file:
                for _ in range(3):
                    file.read(MIB)
                    time.sleep(0.1)

    wide = {"S3E_BLOCK_SIZE": "1MiB", "S3E_PREFETCH_BLOCKS": "32"}
    yield Case("the first 3 MiB of large objects", "its variables", heads, None, wide)


@case
def not_io_bound(bed: Testbed, scale: int) -> Iterator[Case]:
    paths = tf.data.Dataset.from_tensor_slices(bed.files([KIB] * 8 * scale))

    def prepare(path: tf.Tensor) -> tf.Tensor:
        square = tf.fill([384, 384], tf.cast(tf.strings.length(tf.io.read_file(path)), tf.float32))
        for _ in range(24):
            square = tf.sin(square)
        return tf.reduce_sum(square)

    def trainer(dataset: tf.data.Dataset) -> Work:
        options = tf.data.Options()
        options.experimental_optimization.apply_default_optimizations = False
        options.autotune.enabled = False

        def train() -> None:
            for _ in dataset.with_options(options):
                time.sleep(0.005)

        return train

    serial = paths.map(prepare)
    ahead = paths.map(prepare, 2).prefetch(2)
    yield Case("slow preparation, in turn", "parallel, prefetched", trainer(serial), trainer(ahead))
