"""The paper's input pipeline, and the profiler around it."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tensorflow as tf

import tf_darshan
from benchmarks.tracer.bare_capture import read_record
from examples.studies.timing import parallel_map
from tf_darshan._record import Record

BATCH = 128
ALONE = "TensorFlow's profiler alone"


def write_files(folder: Path, sizes: Sequence[int]) -> list[str]:
    folder.mkdir()
    content = memoryview(random.Random(0).randbytes(max(sizes)))
    paths = [str(folder / f"{index:06}") for index in range(len(sizes))]
    for path, size in zip(paths, sizes, strict=True):
        Path(path).write_bytes(content[:size])
    return paths


def stream(paths: Sequence[str]) -> Any:
    """Reads files and batches them, and nothing else."""
    files = tf.data.Dataset.from_tensor_slices(tf.constant(paths))
    return parallel_map(files, tf.io.read_file, 16).batch(BATCH).prefetch(10)


def use(contender: str) -> None:
    """`contender` is an engine, or ALONE."""
    alone = contender == ALONE
    tf_darshan.configure(enabled=not alone, engine="builtin" if alone else contender)


def records(logs: str) -> list[Record]:
    found = map(read_record, Path(logs).rglob("*.xplane.pb"))
    return sorted(found, key=lambda record: record.start_unix_ns)
