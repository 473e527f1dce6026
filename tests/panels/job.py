"""A real TensorFlow job whose I/O is known to the byte. `conftest.py` runs two ranks of it.

Usage: python -m tests.panels.job FOLDER RANK S3_BUCKET_URL
"""

import contextlib
import os
import sys
import time
from pathlib import Path

TRAIN, REMOTE, WORKERS, PLAIN = "2026-01-01/train", "remote", "workers", "plain"
SMALL_FILES, SMALL_BYTES = 40, 20_000
ODD_NAME = """<img src=x onerror="document.title=1">, "é" &amp; {a|b}.bin"""
MARKUP_FOLDER = "</script><!--<script>"  # As a path, it holds a closing tag.
STEPS, BLOCK_BYTES = 8, 65_536
BLOCK_ORDER = (0, 1, 2, 4, 3, 6, 7, 5)
CHECKPOINT_BYTES = 300_000
OBJECT_BYTES = 3 << 20
WORKERS_RUN = f"{WORKERS}/0 and 1 more"
RANK_FILES = (10, 30)
HOSTS = ("node-a", "node-b")
FIT, FIT_CAPTURE = "fit", (3, 5)


def small_paths(data):
    names = [f"{index:02}.bin" for index in range(SMALL_FILES - 1)]
    return [data / "small" / name for name in (*names, f"{MARKUP_FOLDER}{ODD_NAME}")]


def write_data(data):
    for path in small_paths(data):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(bytes(SMALL_BYTES))
    (data / "blocks.bin").write_bytes(bytes(STEPS * BLOCK_BYTES))


def meet(folder, name, rank):
    (folder / f"{name}-{rank}").touch()
    while not (folder / f"{name}-{1 - rank}").exists():
        time.sleep(0.02)


def main(folder, rank, bucket):
    import tensorflow as tf

    import tf_darshan
    import tf_s3e_filesystem  # noqa: F401

    data, logs = folder / "data", folder / "logs"
    url = f"{bucket}/shard"
    tf_darshan.configure(engine="builtin", include=[str(data), url])

    @contextlib.contextmanager
    def capture(run):
        with tf.profiler.experimental.Profile(str(logs / run)):
            yield

    def small(count):
        paths = tf.data.Dataset.from_tensor_slices([str(p) for p in small_paths(data)[:count]])
        return paths.map(tf.io.read_file)

    def read_small(count):
        for _ in small(count):
            pass

    meet(folder, "imported", rank)
    with capture(f"{WORKERS}/{rank}"):
        meet(folder, "capturing", rank)
        read_small(RANK_FILES[rank])

    model = tf.keras.Sequential([tf.keras.Input([1]), tf.keras.layers.Dense(1)])
    model.compile("sgd", "mse", run_eagerly=True)
    rows = small(RANK_FILES[rank]).map(lambda text: ([tf.cast(text != "", tf.float32)], [1.0]))
    callback = tf_darshan.Callback(f"{bucket}/logs/{FIT}", profile_batch=FIT_CAPTURE)
    meet(folder, "compiled", rank)
    model.fit(rows.batch(1), shuffle=False, verbose=0, callbacks=[callback])
    if rank:
        return

    with capture(REMOTE):
        tf.io.read_file(url)

    with capture(TRAIN):
        read_small(SMALL_FILES)

    time.sleep(1)  # A capture's folder is named after the second.
    steps = iter(tf.data.Dataset.from_tensor_slices(list(BLOCK_ORDER)))
    with capture(TRAIN):
        descriptor = os.open(data / "blocks.bin", os.O_RDONLY)
        for step in range(STEPS):
            with tf.profiler.experimental.Trace("train", step_num=step, _r=1):
                os.pread(descriptor, BLOCK_BYTES, int(next(steps)) * BLOCK_BYTES)
                time.sleep(0.02)
        os.close(descriptor)
        tf.io.write_file(str(data / "checkpoint"), bytes(CHECKPOINT_BYTES))

    tf_darshan.configure(enabled=False)
    with capture(PLAIN):
        read_small(1)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
