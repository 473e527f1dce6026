"""Finding files: `gfile.walk`, Keras's index of an image folder, and an idle TensorBoard."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import keras
import tensorflow as tf
from tensorboard.summary import Writer

import tf_s3e_filesystem  # noqa: F401
from benchmarks.results import in_turn, report, target
from benchmarks.s3.bench import BUCKET, Bench
from tools.dashboard import TensorBoard

_FILE_BYTES = 1000
_CLASSES = 100
_IDLE_SECONDS = 30


def run(bench: Bench) -> None:
    images = bench.size // _FILE_BYTES
    keys = [f"tree/{number % 4}/{number}" for number in range(400)]
    keys += [f"images/{number % _CLASSES}/{number}.png" for number in range(images)]
    client = bench.minio.client()
    with ThreadPoolExecutor(4) as pool:
        body = bytes(_FILE_BYTES)
        list(pool.map(lambda key: client.put_object(Bucket=BUCKET, Key=key, Body=body), keys))

    def walk() -> int:
        return sum(len(files) for _, _, files in tf.io.gfile.walk(f"s3://{BUCKET}/tree"))

    def index() -> int:
        folder = f"s3://{BUCKET}/images"
        return len(keras.utils.image_dataset_from_directory(folder, verbose=False).file_paths)

    walked = _measure(bench, walk, "tree/", 400)
    indexed = _measure(bench, index, "images/", images)
    report(
        "s3-listing",
        "Listing, beside boto3's flat list of the same keys",
        ("Work", "Requests", "Seconds", "boto3 seconds"),
        [
            ("gfile.walk, 400 files in 4 folders", *walked),
            (f"image_dataset_from_directory, {images:,} in {_CLASSES} classes", *indexed),
        ],
    )
    target("requests of the walk", walked[0], at_most=30)
    target("seconds to list 2,000 images", indexed[1] * 2000 / images, at_most=2)
    target("requests a minute of an idle TensorBoard", _idle_tensorboard(bench), at_most=60)


def _measure(
    bench: Bench, work: Callable[[], int], prefix: str, files: int
) -> tuple[int, float, float]:
    bench.link.clear_requests()
    if (found := work()) != files:
        raise RuntimeError(f"found {found} files of {files} in {prefix}")
    requests = len(bench.link.requests())
    pages = bench.minio.client(bench.link.endpoint).get_paginator("list_objects_v2")
    timings = in_turn(
        {"ours": work, "boto3": lambda: list(pages.paginate(Bucket=BUCKET, Prefix=prefix))},
        bench.runs,
    )
    return requests, timings["ours"].seconds, timings["boto3"].seconds


def _idle_tensorboard(bench: Bench) -> float:
    writer = Writer(str(bench.folder))
    writer.add_scalar("loss", 0.5, step=0)
    writer.close()
    (events,) = bench.folder.glob("events.*")
    for number in range(10):
        bench.minio.client().upload_file(str(events), BUCKET, f"logs/{number}/{events.name}")
    bench.link.clear_requests()
    with TensorBoard(f"--logdir=s3://{BUCKET}/logs") as board:
        time.sleep(10)
        if len({each.target for each in bench.link.requests() if "tfevents" in each.target}) < 10:
            raise RuntimeError(f"TensorBoard has not read every run:\n{board.log()}")
        bench.link.clear_requests()
        time.sleep(_IDLE_SECONDS)
        return len(bench.link.requests()) * 60 / _IDLE_SECONDS
