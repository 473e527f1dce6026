"""One contender's process. It trains an epoch for each line it is sent, and answers in JSON.

It runs as a script, in tensorflow-io's environment too, so it imports nothing of the project's
unless it is the contender.
"""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import keras
import tensorflow as tf

SIDE = 224
BATCH = 64
CLASSES = 10
BUCKET = "training"
ONE_STREAM_SHARDS = 4  # They take tensorflow-io as long as all take the others.


def _records(paths: list[str]) -> Any:
    """The fastest layout for TFRecords: raw bytes, parsed a batch at a time."""
    layout = {
        "image": tf.io.FixedLenFeature([], tf.string),
        "label": tf.io.FixedLenFeature([], tf.int64),
    }

    def parse(records: Any) -> tuple[Any, Any]:
        batch = tf.io.parse_example(records, layout)
        image = tf.reshape(tf.io.decode_raw(batch["image"], tf.uint8), (-1, SIDE, SIDE, 3))
        return image, batch["label"]

    records = tf.data.TFRecordDataset(paths, num_parallel_reads=int(sys.argv[2]) or None)
    return records.batch(BATCH).map(parse, 2).prefetch(4)


def _arrow(_: str) -> Any:
    import tf_arrow_ops
    import tf_s3e_filesystem  # noqa: F401

    data = tf_arrow_ops.dataset(f"s3://{BUCKET}/arrow", batch_size=BATCH)
    return data.map(lambda batch: (batch["image"], batch["label"]))


def _our_records(_: str) -> Any:
    import tf_s3e_filesystem  # noqa: F401

    return _records(tf.io.gfile.glob(f"s3://{BUCKET}/records/*"))


def _tensorflow_io(_: str) -> Any:
    import tensorflow_io  # noqa: F401

    paths = tf.io.gfile.glob(f"s3://{BUCKET}/records/*")
    return _records(paths if int(sys.argv[2]) else paths[:ONE_STREAM_SHARDS])


def _download(scratch: str) -> Any:
    import boto3
    import botocore.config

    client = boto3.client("s3", config=botocore.config.Config(max_pool_connections=64))
    listed = client.list_objects_v2(Bucket=BUCKET, Prefix="records/")["Contents"]
    paths = {item["Key"]: f"{scratch}/{index}" for index, item in enumerate(listed)}
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda key: client.download_file(BUCKET, key, paths[key]), paths))
    return _records(list(paths.values()))


def _memory(_: str) -> Any:
    batch = tf.zeros((BATCH, SIDE, SIDE, 3), tf.uint8), tf.zeros(BATCH, tf.int64)
    return tf.data.Dataset.from_tensors(batch).repeat(64)


INPUTS: dict[str, Callable[[str], Any]] = {
    "arrow": _arrow,
    "records": _our_records,
    "tfio": _tensorflow_io,
    "download": _download,
    "memory": _memory,
}


def new_model() -> Any:
    """Light enough that two cores take samples faster than the link brings them, as a GPU would."""
    model = keras.Sequential(
        [
            keras.Input((SIDE, SIDE, 3), dtype="uint8"),
            keras.layers.Lambda(lambda image: tf.cast(image[:, ::7, ::7], tf.float32) / 255),
            keras.layers.Conv2D(16, 4, strides=4, activation="relu"),
            keras.layers.Flatten(),
            keras.layers.Dense(CLASSES, activation="softmax"),
        ]
    )
    model.compile("sgd", "sparse_categorical_crossentropy")
    return model


def main() -> None:
    model = new_model()
    model.fit(_memory("").take(2), shuffle=False, verbose=0)
    # Deleting an autotuned iterator waits out the tuner's sleep, which would round times up.
    untuned = tf.data.Options()
    untuned.autotune.enabled = False
    for _ in sys.stdin:
        with tempfile.TemporaryDirectory() as scratch:
            steps, wall, cpu = (
                int(model.optimizer.iterations),
                time.perf_counter(),
                time.process_time(),
            )
            model.fit(INPUTS[sys.argv[1]](scratch).with_options(untuned), shuffle=False, verbose=0)
            samples = (int(model.optimizer.iterations) - steps) * BATCH
            print(
                json.dumps([samples, time.perf_counter() - wall, time.process_time() - cpu]),
                flush=True,
            )
    os._exit(0)  # tensorflow-io aborts in a normal exit.


if __name__ == "__main__":
    main()
