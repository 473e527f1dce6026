"""Compares the report's share of delay with the truth: the same job on a fast store."""

import contextlib
import json
import os
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import keras
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import tensorflow as tf

import tf_arrow_ops
import tf_darshan
import tf_s3e_filesystem
from benchmarks.advice.testbed import KIB, Testbed, command, open_testbed
from benchmarks.results import report, target
from examples.studies.timing import parallel_map, untuned
from tools.link import Shape

SLOW = Shape(first_byte_seconds=0.03, connection_rate=10e6, total_rate=20e6)
BATCH, ROWS, ROW_BYTES, SHARDS, IMAGES = 32, 4096, 16 * KIB, 8, 512


class Pipeline(NamedTuple):
    make: Callable[[str], Any]  # From the data's folder.
    step_seconds: float = 0.0  # As if an accelerator were at work.
    saves: bool = False


def _as_example(values: Any) -> tuple[Any, Any]:
    features = tf.reshape(tf.cast(values, tf.float32), [-1, 1])
    return features, features


def _table(name: str, **options: Any) -> Callable[[str], Any]:
    def make(root: str) -> Any:
        batches = tf_arrow_ops.dataset(f"{root}/{name}", batch_size=BATCH, **options)
        return batches.map(lambda batch: _as_example(tf.strings.length(batch["data"])))

    return make


def _batched(values: Any) -> Any:
    return values.batch(BATCH).map(_as_example).prefetch(2)


def _records(root: str, name: str = "records") -> Any:
    return tf.data.TFRecordDataset(sorted(tf.io.gfile.glob(f"{root}/{name}/*")))


def _paths(root: str, count: int = IMAGES) -> Any:
    return tf.data.Dataset.from_tensor_slices([f"{root}/images/{i}.jpg" for i in range(count)])


def _decode(data: Any) -> Any:
    return tf.reduce_max(tf.io.decode_jpeg(data))


def _size(path: Any) -> Any:
    return tf.strings.length(tf.io.read_file(path))


class _Workers(keras.utils.PyDataset):
    def __init__(self, root: str) -> None:
        super().__init__(workers=2, use_multiprocessing=True)
        self._root = root

    def __len__(self) -> int:
        return 64

    def __getitem__(self, index: int) -> tuple[Any, Any]:
        sizes = []
        for path in (f"{self._root}/images/{4 * index + i}.jpg" for i in range(4)):
            with tf_s3e_filesystem.open(path, "rb") if "://" in path else open(path, "rb") as file:
                sizes.append([len(file.read())])
        return np.array(sizes, np.float32), np.array(sizes, np.float32)


PIPELINES = {
    "Arrow": Pipeline(_table("arrow")),
    "Arrow, shuffled": Pipeline(_table("arrow", shuffle=True), 0.015),
    "Arrow, slow model": Pipeline(_table("arrow"), 0.04),
    "Parquet": Pipeline(_table("parquet"), 0.005),
    "Parquet, shuffled": Pipeline(_table("parquet", shuffle=True), 0.02),
    "TFRecord": Pipeline(lambda root: _batched(_records(root).map(tf.strings.length)), 0.01),
    "TFRecord, shuffled": Pipeline(
        lambda root: _batched(_records(root).shuffle(ROWS // 2).map(tf.strings.length)), 0.02
    ),
    "TFRecord, decoding in parallel": Pipeline(
        lambda root: _batched(_records(root, "jpeg").map(_decode, 2))
    ),
    "Small files, in turn": Pipeline(lambda root: _batched(_paths(root, 64).map(_size)), 0.05),
    "Small files, 4 read and decode, shuffled": Pipeline(
        lambda root: _batched(
            parallel_map(_paths(root).shuffle(IMAGES), lambda p: _decode(tf.io.read_file(p)), 4)
        )
    ),
    "Small files, 64 read and one decodes": Pipeline(
        lambda root: _batched(parallel_map(_paths(root), tf.io.read_file, 64).map(_decode))
    ),
    "Small files, slow model": Pipeline(
        lambda root: _batched(parallel_map(_paths(root), _size, 32)), 0.25
    ),
    "Small files, in worker processes": Pipeline(_Workers, 0.02),
    "Arrow, saving each 16 steps": Pipeline(
        lambda root: _table("arrow")(root).take(64), 0.04, True
    ),
}


def write_data(folder: Path) -> None:
    random = np.random.default_rng(0)
    picture = tf.image.resize(random.integers(256, size=(8, 8, 3)), (1024, 1024))
    image = tf.io.encode_jpeg(tf.cast(picture, tf.uint8), quality=30).numpy()
    rows = [random.bytes(ROW_BYTES) for _ in range(ROWS // SHARDS)]
    table = pa.table({"data": rows})
    tf_arrow_ops.write_dataset([table] * SHARDS, folder / "arrow", shard_bytes=table.nbytes)
    for name in ("parquet", "records", "jpeg", "images"):
        (folder / name).mkdir()
    for shard in range(SHARDS):
        pq.write_table(table, folder / f"parquet/{shard}.parquet", row_group_size=128)
        for name, records in (("records", rows), ("jpeg", [image] * (IMAGES // SHARDS))):
            with tf.io.TFRecordWriter(f"{folder}/{name}/{shard}") as writer:
                for record in records:
                    writer.write(record)
    for index in range(IMAGES):
        (folder / f"images/{index}.jpg").write_bytes(image)


def upload(bed: Testbed, folder: Path) -> str:
    root, client = bed.new_prefix(), bed.minio.client()
    bucket, prefix = root.split("/")[2:]

    def put(path: Path) -> None:
        key = f"{prefix}/{path.relative_to(folder)}"
        client.put_object(Bucket=bucket, Key=key, Body=path.read_bytes())

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(put, filter(Path.is_file, folder.rglob("*"))))
    return root


def new_model() -> Any:
    model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1)])
    model.compile(keras.optimizers.SGD(0.0), "mae", jit_compile=False)
    for _ in range(2):  # Keras traces once for each of the first two lengths of batch.
        model.fit(np.ones((BATCH + 1, 1)), np.ones((BATCH + 1, 1)), verbose=0)
    return model


def train(model: Any, pipeline: Pipeline, root: str, logs: Path) -> tuple[float, dict[str, Any]]:
    """The seconds that `fit` takes with the default callback, and the report's job."""

    def after_step(step: int, logs: Any) -> None:
        time.sleep(pipeline.step_seconds)
        if pipeline.saves and step % 16 == 8:
            tf.io.write_file(f"{root}/saved/{step}.ckpt", bytes(4096 * KIB))

    data = pipeline.make(root)
    data = untuned(data) if isinstance(data, tf.data.Dataset) else data
    pace = keras.callbacks.LambdaCallback(on_train_batch_end=after_step)
    start = time.perf_counter()
    model.fit(data, callbacks=[tf_darshan.Callback(logs), pace], shuffle=False, verbose=0)
    seconds = time.perf_counter() - start
    (job,) = json.loads(command("report", logs, "--json"))["jobs"]
    return seconds, job


def yield_cores(bed: Testbed) -> None:
    """A real store takes no CPU time from the job, so ours may use only what the job leaves."""
    for server in (bed.minio.process, bed.link.process):
        for thread in Path(f"/proc/{server.pid}/task").iterdir():
            with contextlib.suppress(ProcessLookupError):
                os.sched_setscheduler(int(thread.name), os.SCHED_IDLE, os.sched_param(0))


def run(runs: int, only: str) -> None:
    rows: list[list[Any]] = []
    with open_testbed() as bed:
        bed.link.reshape(SLOW)
        write_data(fast := bed.new_folder())
        slow, model = upload(bed, fast), new_model()
        yield_cores(bed)
        train(model, PIPELINES["Arrow"], str(fast), bed.new_folder())
        for name, pipeline in PIPELINES.items():
            if only in name:
                rounds = [
                    [train(model, pipeline, root, bed.new_folder()) for root in (slow, str(fast))]
                    for _ in range(runs)
                ]
                rows.append([name, *_figures(rounds)])
    header = ["Pipeline", "Slow, s", "Fast, s", "True %", "Reported %", "On fast, %", "First"]
    report("advice-verdicts", "The share of delay, reported and true", header, rows)
    errors = [max(abs(row[4] - row[3]), row[5]) for row in rows]
    target("the most points from the truth", max(errors, default=0.0), at_most=15)


def _figures(rounds: list[list[tuple[float, dict[str, Any]]]]) -> list[Any]:
    slow, fast = (statistics.median(each[store][0] for each in rounds) for store in (0, 1))
    reported = (
        statistics.median(100 * job["delay_seconds"] / job["seconds"] for _, job in store)
        for store in zip(*rounds, strict=True)
    )
    first = [finding["id"] for finding in rounds[-1][0][1]["findings"][:1]]
    return [slow, fast, 100 * (1 - fast / slow), *reported, *first]
